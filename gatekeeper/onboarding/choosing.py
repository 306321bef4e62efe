"""Getting to know one program by running it: its help, its subcommands and its state."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.results import is_cache
from gatekeeper.onboarding.candidates import Candidate, Candidates
from gatekeeper.onboarding.samples import Example
from gatekeeper.onboarding.trying import Picker, Tried
from gatekeeper.onboarding.usage import possible_commands, usage_in
from gatekeeper.oracle.result import REQUESTS, Result
from gatekeeper.strength.project_harness import ProjectHarness

# From a help text and what has been taken so far, to more candidates.
Ask = Callable[[Candidates, str, Sequence[Tried]], Sequence[Candidate]]

_FEWEST = 3  # scenarios; keeps a program whose coverage can't be measured from getting only one
_MOST = 7  # keeps the first oracle short enough to read
_MOST_WITH_COMMANDS = 24
_MOST_ASKED = 10
_MOST_COMMANDS = 60
_COMMANDS_WITH_FLAGS = 6
_KNOWN_SHARE, _LEAST_KNOWN = 0.9, 50  # statements; two small programs may well share a few helpers
_ERRORS = ("bad_option", "missing_file", "no_arguments")
_ADDS = re.compile("add|insert|create|new|put|set|import|save|start|log")


class Chooser:
    """Each stage gets a share of `seconds`, so a slow program gets fewer tries and not a longer wait."""

    def __init__(
        self, harness: ProjectHarness, candidates: Candidates, seconds: float, reached: Coverage
    ) -> None:
        """`reached` is what other scenarios run already."""
        self._harness = harness
        self._make = candidates
        self._seconds = seconds
        self._reached = reached
        self._picker = Picker(harness, reached)
        self._help = ""
        self._helps: dict[str, str] = {}  # by subcommand

    def choose(self, blocks: Sequence[Sequence[Example]], ask: Ask | None) -> list[Tried] | str:
        """Its scenarios, or else why it has none. `blocks` are the README's commands, as it groups them."""
        picker, make = self._picker, self._make
        examples = list({(each.words, each.stdin): each for block in blocks for each in block}.values())
        first = picker.offer(make.basics(examples), self._seconds / 10)
        if not ask and self._is_known_program(first[0]):
            picker.take(lambda each: each.works)
            return picker.taken
        # A script that takes no notice of its arguments, or hangs without some, is not worth a hundred runs.
        is_deaf = len({each.outcome for each in first}) == 1 or first[1].run.result.ending != "exited"
        self._help = first[0].text if is_deaf else self._fullest_help(first[0])
        usages = {} if is_deaf else self._commands()
        samples = make.samples[-1:] if is_deaf or usages else make.samples
        dictionary = self._dictionary(self._help)
        picker.offer(make.with_inputs(dictionary, usage_in(self._help, ""), samples), self._seconds / 4)
        picker.offer(self._as_steps(blocks), self._seconds / 10)
        if usages:
            self._try_commands(usages)
        self._take_the_basics()
        self._try_flags(dictionary)
        self._take_more(min(_MOST + len(usages), _MOST_WITH_COMMANDS))
        if ask:
            picker.offer(ask(make, self._help, picker.taken), self._seconds / 4)
            self._take_more(len(picker.taken) + _MOST_ASKED)
        while len(picker.taken) < _FEWEST and picker.take(lambda each: not each.crashed):
            pass
        if picker.self_read and not picker.taken:
            return "its output depends on the project's own source. Write one that runs it on a folder of samples"
        return [self._not_as_code(each) for each in picker.taken]

    def _is_known_program(self, asked: Tried) -> bool:
        """Whether it is one more way to start a program that has scenarios. Its imports say nothing about that."""
        ran = asked.run.coverage - self._harness.at_import
        statements = [each for each in self._harness.statements if each.function and each.probe in ran]
        known = [each for each in statements if each.probe in self._reached]
        return len(known) > _KNOWN_SHARE * len(statements) and len(known) > _LEAST_KNOWN

    def _dictionary(self, help_text: str) -> Dictionary:
        dictionary = Dictionary()
        dictionary.add_families(self._harness.families)
        dictionary.add_help(help_text)
        return dictionary

    def _fullest_help(self, asked: Tried) -> str:
        if asked.works and len(asked.text) > 200:
            return asked.text
        others = self._picker.offer([self._make.of("help", word) for word in ("-h", "help")], self._seconds)
        return max([asked, *others], key=lambda each: len(each.text) * (not each.crashed)).text

    def _commands(self) -> dict[str, str | None]:
        """Each word that the program treats otherwise than a made-up one, with what its usage line says."""
        make = self._make
        listed = possible_commands(self._help)
        words = ["no-such-command", *(word for word in listed if word != "help")][:_MOST_COMMANDS]
        unknown, *tried = self._picker.run(
            [make.of(word, word, "--help") for word in words], self._seconds / 5
        )
        usages: dict[str, str | None] = {}
        for each in tried:
            word = each.candidate.role
            is_same_text = each.text.replace(word, "") == unknown.text.replace(words[0], "").replace(word, "")
            if not is_same_text or not each.run.coverage <= unknown.run.coverage | self._harness.at_import:
                self._helps[word] = each.text
                usages[word] = listed[word] or usage_in(each.text, word)
        unclear = [make.of(word, "help", word) for word, usage in usages.items() if usage is None]
        for each in self._picker.run(unclear, self._seconds / 10):
            word = each.candidate.role
            if (usage := usage_in(each.text, word)) is not None:
                usages[word], self._helps[word] = usage, each.text
        return usages

    def _as_steps(self, blocks: Sequence[Sequence[Example]]) -> Iterator[Candidate]:
        """Each command of the README after one that it shows earlier, and that writes a file."""
        writers = {
            each.argv: each for each in self._picker.pool if each.candidate.is_example and each.written
        }
        setup = None
        for candidate in (self._make.example(example) for block in blocks for example in block):
            if setup:
                yield candidate.after(setup)
            writer = writers.get(candidate.scenario.argv)
            if writer and writer.works and not setup:
                setup = candidate

    def _try_commands(self, usages: dict[str, str | None]) -> None:
        """Each with no state; then after the one that adds a record; then before the one that shows the records."""
        picker, make = self._picker, self._make
        alone = picker.offer(make.for_commands(usages), self._seconds / 4)
        writers = [each for each in alone if each.works and any(each.written.values())]
        if not writers:
            return
        writer = max(writers, key=_is_likely_to_add)
        setup = make.second(writer.candidate)
        state = picker.run([setup], 0)[0].written
        after = picker.offer([each.after(setup) for each in make.for_commands(usages)], self._seconds / 2)
        before = {each.argv: each.run.result.stdout for each in alone}
        readers = [each for each in after if each.works and each.written == state and not each.is_fed]
        readers = [each for each in readers if before.get(each.argv) != each.run.result.stdout]
        if readers:
            reader = max(
                readers, key=lambda each: (each.text.count("apple") == 1, -len(each.argv), len(each.text))
            )
            picker.take(lambda each: each is reader)

    def _take_the_basics(self) -> None:
        picker = self._picker
        picker.take(lambda each: each.candidate.role == "help" and not each.crashed)
        picker.take(lambda each: each.candidate.is_example and each.works)
        picker.take(lambda each: each.works and not each.is_fed and _says_something(each))
        picker.take(lambda each: each.works and each.is_fed and _says_something(each))
        if not picker.take(
            lambda each: each.is_error and each.candidate.role in _ERRORS and not each.crashed
        ):
            picker.take(lambda each: each.is_error and each.candidate.role in _ERRORS)

        # Only the real server can say that there is no such thing.
        picker.take(
            lambda each: each.candidate.role == "missing_file" and REQUESTS in each.run.result.effects
        )

    def _try_flags(self, dictionary: Dictionary) -> None:
        """The program's own on its richest run, and each subcommand's on the richest run of that."""
        picker, make = self._picker, self._make
        working = [each for each in picker.pool if each.works and each.candidate.role != "help"]
        working.sort(key=lambda each: len(each.run.coverage), reverse=True)
        richest = [each for each in working if each in picker.taken] or working
        if not richest:
            return
        offered = list(make.with_flags(dictionary, richest[0].candidate, has_command=False))
        by_command: dict[str, Candidate] = {}
        for each in working:
            by_command.setdefault("".join(make.arguments_of(each.candidate)[:1]), each.candidate)
        for command in [word for word in by_command if word in self._helps][:_COMMANDS_WITH_FLAGS]:
            offered += make.with_flags(
                self._dictionary(self._helps[command]), by_command[command], has_command=True
            )
        picker.offer(offered, self._seconds / 4)

    def _take_more(self, most: int) -> None:
        """One that works comes before an error, which shows less of what it ran."""
        picker = self._picker
        while len(picker.taken) < most - 2 and picker.take(lambda each: each.works and picker.gain(each) > 0):
            pass
        while len(picker.taken) < most and picker.take(
            lambda each: not each.crashed and picker.gain(each) > 0
        ):
            pass

    def _not_as_code(self, tried: Tried) -> Tried:
        """With a `.py` sample named `.txt`, if that runs the same: the repo's linters would go for it."""
        given = tried.candidate.given
        for path, data in (fixture for fixture in given.fixtures if fixture[0].endswith(".py")):
            text = path.removesuffix(".py") + ".txt"
            renamed = replace(given.with_arguments(*given.arguments_with(text)), fixtures=((text, data),))
            [other] = self._picker.run([replace(tried.candidate, given=renamed)], 0)
            printed = other.run.result.stdout.data.replace(os.fsencode(text), os.fsencode(path))
            loaded = self._harness.at_import
            is_same_way = other.run.coverage | loaded == tried.run.coverage | loaded
            if is_same_way and printed == tried.run.result.stdout.data:
                return other
        return tried


def _is_likely_to_add(tried: Tried) -> tuple[bool, bool, int]:
    """What it wrote holds what it was given. Both our texts and our samples speak of apples."""
    holds_its_input = any(b"apple" in data for data in tried.written.values())
    return holds_its_input, bool(_ADDS.fullmatch(tried.candidate.role)), len(tried.run.coverage)


def _says_something(tried: Tried) -> bool:
    return bool(tried.run.result.stdout.data or tried.written)


def with_contract(candidate: Candidate, result: Result) -> Candidate:
    """With the files that it was seen to write as its contract."""
    given = candidate.given
    written = tuple(path for path in result.files if path not in dict(given.fixtures) and not is_cache(path))
    scenario = replace(given.scenario, files=written[:10])
    if result.crashed:
        scenario = scenario.with_frames_ignored()
    return replace(candidate, given=replace(given, scenario=scenario))
