"""What a run is asked to do. These are stored, so a field may be added but never changed."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

# Any character that git allows in a ref. A name that starts with "-" is given whole, as refs/heads/-x.
Ref = Annotated[
    str, Field(max_length=4000, pattern=r"^[^\x00-\x20\x7f~^:?*\[\\-][^\x00-\x20\x7f~^:?*\[\\]*$")
]
Text = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]
GapId = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]


class _Order(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    repo: Text = Field(description="A name from the operator's list.")


class Verify(_Order):
    """Judge the commits from the merge base with `base` up to `ref`."""

    kind: Literal["verify"]
    ref: Ref = Field(description="A branch, a tag, a commit, or refs/pull/N/head.")
    base: Ref = Field("HEAD", description="HEAD is the repo's default branch.")
    allow_unproven: bool = False
    waivers: dict[GapId, Text] = Field(
        default_factory=dict, description="The gaps to accept: for each one's id, the reason."
    )

    @property
    def title(self) -> str:
        return f"verify {self.ref}"


class Propose(_Order):
    """Draft one step in `target` as `ref` has it, and judge it. Nothing is pushed."""

    kind: Literal["propose"]
    ref: Ref = Field("HEAD", description="HEAD is the repo's default branch.")
    target: Text = Field(description="A file, from the project's root.")
    goal: Text | None = None
    function: Text | None = None
    attempts: int = Field(3, ge=1, le=20)
    allow_unproven: bool = False

    @property
    def title(self) -> str:
        return f"propose {self.target}"


class Review(_Order):
    """From a webhook: judge a pull request, and tell it."""

    kind: Literal["review"]
    number: int
    head: str = Field(
        description="Empty after a comment that waives a gap: then it is the head of that moment."
    )
    labeller: str | None
    commenter: str | None = Field(default=None, description="Who wrote that comment.")
    queue_base: str | None = Field(
        default=None, description="In a merge queue, the commit that `head` is built on."
    )

    @property
    def title(self) -> str:
        if self.queue_base:
            return f"review #{self.number} in the merge queue, at {self.head[:10]}"
        if self.commenter:
            return f"review #{self.number} after a waiver"
        return f"review #{self.number} at {self.head[:10]}"


class CommentCommand(_Order):
    """From a comment: propose a step, and open a pull request with it."""

    kind: Literal["command"]
    number: int
    on_pull: bool
    author: str
    target: Text
    goal: Text | None

    @property
    def title(self) -> str:
        return f"propose {self.target}, for #{self.number}"


Order = Annotated[Verify | Propose | Review | CommentCommand, Field(discriminator="kind")]
ORDER: TypeAdapter[Order] = TypeAdapter(Order)


def describe_mistake(problem: Mapping[str, Any]) -> tuple[str, str]:
    """The field that one of pydantic's errors is about, and what is wrong with it."""
    if problem["type"].startswith("union_tag"):
        return "kind", 'must be "verify" or "propose"'
    where = "waivers" if "waivers" in problem["loc"] else str(problem["loc"][-1])
    if problem["type"] == "string_pattern_mismatch" and where in ("ref", "base"):
        return where, "must be the plain name of a branch, a tag or a commit"
    return where, problem["msg"]
