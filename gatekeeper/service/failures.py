"""Telling a pull request that its run failed, when the step that posts verdicts could not."""

import logging
from contextlib import closing, suppress
from dataclasses import replace

from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.results import as_review
from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.forge import bot
from gatekeeper.forge.client import Client
from gatekeeper.report.markdown import as_markdown
from gatekeeper.service.config import Config
from gatekeeper.service.orders import CommentCommand, Order, Review


def tell(config: Config, name: str, order: Order, failure: CommandResult) -> None:
    """It needs no step's result, may be done twice, and raises nothing."""
    if not isinstance(order, Review | CommentCommand):
        return
    try:
        with closing(Client(config.forge, config.listed(order.repo).name)) as client:
            if isinstance(order, Review):
                _tell_pull(client, order, failure, config.link_to(name))
            elif client.can_write(order.author):
                bot.answer(client, order.number, name, as_markdown(failure))
    except Exception as error:  # noqa: BLE001
        logging.getLogger("gatekeeper").warning("run %s: its failure was not posted: %r", name, error)


def _tell_pull(client: Client, order: Review, failure: CommandResult, link: str | None) -> None:
    """Either the status or the comment may be what the forge refuses."""
    with suppress(GatekeeperError):
        bot.set_status(client, order.head, failure.verdict, link)
    pull = client.pull(order.number)
    if pull.is_open and pull.head == order.head:
        text = as_markdown(replace(as_review(failure), head=order.head))
        client.keep_comment(order.number, bot.CONTEXT, text, pull.marked)
