"""Reddit posts and comments from saved files. It keeps each permalink, and no user name."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from geoclue import ClueRequest, Passage, UsageError
from geoclue_clues import markup
from geoclue_clues.reddit_files import Item, read_items

_SITE = "https://www.reddit.com"
_LEAST_SCORE = 2  # Every post starts at 1, so this means that someone agreed.
_GONE = ("[deleted]", "[removed]", "[ removed by reddit ]")
_BOT_NAME = re.compile(r"^(?i:automoderator)$|(?:[_-]bot|Bot|BOT)\d*$|^(?i:bot)[_-]|-ModTeam$")
_BOT_TEXT = re.compile(r"\bI(?: am|['’]m) a bot\b|performed automatically", re.IGNORECASE)
_USER_OR_LINK = re.compile(r"https?://\S+|(?<!\w)(?:/?u/|/user/|@)[\w-]+", re.IGNORECASE)
_SPOILER = re.compile(r">!|!<")
# People often leave the mark off a question.
_QUESTION = re.compile(
    r"(?:is|are|does|do|can|could) (?:this|that|these|it|there|you|anyone|someone)\b|"
    r"(?:why|how|where|what|which) (?:is|are|do|does|can|did|to)\b|anyone know",
    re.IGNORECASE,
)


def read(request: ClueRequest) -> Iterator[Passage]:
    if not request.location:
        raise UsageError("Name a saved file, as in reddit:thread.json; geoclue never calls Reddit.")
    listed = request.options.get("subreddit", "").lower().split(",")
    subreddits = {name.strip().strip("/").removeprefix("r/") for name in listed} - {""}
    try:
        least_score = int(request.options.get("min-score", _LEAST_SCORE))
    except ValueError as error:
        raise UsageError("min-score must be a whole number.") from error
    for item in read_items(Path(request.location).expanduser(), request.skipped):
        if reason := _reason_to_skip(item, subreddits, least_score):
            request.skipped[reason] += 1
            continue
        for text in _paragraphs(item):
            if _QUESTION.match(text) and not re.search(r"[.!?] ", text):
                request.skipped["a question"] += 1
            else:
                yield Passage(text, _permalink(item))


def _body(item: Item) -> str:
    return str(item.get("body") or item.get("selftext") or "")


def _reason_to_skip(item: Item, subreddits: set[str], least_score: int) -> str | None:
    if subreddits and str(item.get("subreddit")).lower() not in subreddits:
        return "another subreddit"
    # A dump keeps the text of what its author deleted later; that wish is honoured.
    if _body(item).strip().lower() in _GONE or (item.get("_meta") or {}).get("was_deleted_later"):
        return "deleted"
    if _BOT_NAME.search(str(item.get("author"))) or _BOT_TEXT.search(_body(item)):
        return "by a bot"
    score = item.get("score")  # An account export has none.
    if re.fullmatch(r"-?\d+", str(score)) and int(str(score)) < least_score:
        return "low score"
    return None


def _paragraphs(item: Item) -> Iterator[str]:
    # Files saved without raw_json=1 have "&gt;" where a quote starts.
    text = _SPOILER.sub("", html.unescape(f"{item.get('title') or ''}\n\n{_body(item)}"))
    for paragraph, _ in markup.markdown_blocks(text, leave_out=("blockquote", "s", "code")):
        yield _USER_OR_LINK.sub("", paragraph)


def _permalink(item: Item) -> str:
    link = str(item.get("permalink") or "").removeprefix(_SITE)
    # A post on someone's profile has their name in its link; this form works without it.
    if match := re.fullmatch(r"/(?:user/|u/|r/u_)[^/]+/comments/(\w+)/?[^/]*/?(\w*)/?", link):
        return f"{_SITE}/comments/{match[1]}/_/{match[2]}"
    if link.startswith("/r/"):
        return _SITE + link
    if post := str(item.get("link_id") or "").removeprefix("t3_"):
        return f"{_SITE}/comments/{post}/_/{item.get('id')}"
    return f"{_SITE}/comments/{item.get('id')}"
