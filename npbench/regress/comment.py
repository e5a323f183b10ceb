"""Posting Markdown on a pull request, in place of what was posted there before."""

import codecs
import contextlib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npbench.errors import UsageError
from npbench.regress import comment_text
from npbench.regress.github import GitHub, Refused, patiently

API = "https://api.github.com"
_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
_GIST_TOKEN = "GIST_TOKEN"
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_ACTIONS = "github-actions[bot]"
_MAX_BYTES = 10_000_000
_NO_RESULT = "### npbench: no result\n\nThe comparison did not finish. Its log says why."


def comment(
    file: str,
    *,
    repository: str | None,
    pull_request: str | None,
    commit: str | None,
    key: str,
    author: str | None,
    api_url: str | None,
    notify: Callable[[str], None],
) -> str:
    """Post a file, or standard input for `-`, and say what was done. What is None comes from the environment.

    An empty file is an error, which is posted first: an earlier "no regression" must not outlive a gate that died.
    """
    repository, number = _repository(repository), _number(pull_request)
    if not re.fullmatch(r"[\w.]+(?:[ -][\w.]+)*", key) or len(key) > 100:
        raise UsageError(f'--key: "{key}" should be a short name such as linux-py3.12')
    if not (token := _token(*_TOKENS)):
        raise UsageError(
            f"there is no token; set {' or '.join(_TOKENS)} to one that may write to pull requests"
        )
    github = GitHub(api_url or os.environ.get("GITHUB_API_URL") or API, token)
    gists = GitHub(github.address, _token(_GIST_TOKEN) or token)
    marker = f"<!-- npbench: {key} -->"
    text, commit = _read(file), _commit(commit)
    # A port's error message may quote the environment.
    whole = gists.redacted(github.redacted(text if text.strip() else _NO_RESULT))
    body = f"{marker}\n{comment_text.shortened(whole)}"
    if not comment_text.fits(whole):
        try:
            body = f"{body.rstrip()}\n\n[The whole table]({_gist(gists, whole, repository, number)})"
        except UsageError as cause:  # The comment matters more than the link.
            notify(f"the comment is shortened, and links to no Gist: {cause}")
    if commit:
        body = f"{body.rstrip()}\n\nThis result is for commit {commit}."
    comments = f"/repos/{repository}/issues/{number}/comments"

    def post() -> str:
        me = author or _whose_token(github)
        for found in github.each(comments):
            first_line = str(found.get("body")).partition("\n")[0].rstrip()
            if first_line == marker and _login(found).lower() == me.lower():
                try:
                    path = f"/repos/{repository}/issues/comments/{found.get('id')}"
                    return f"updated {github.ask('PATCH', path, {'body': body}).get('html_url', path)}"
                except Refused as refusal:
                    if refusal.status != 404:  # Otherwise it was deleted just now.
                        raise
        posted = github.ask("POST", comments, {"body": body})
        if _login(posted).lower() != me.lower():
            notify(
                github.redacted(f"to have this comment updated next time, add --author '{_login(posted)}'")
            )
        return f"posted {posted.get('html_url', comments)}"

    with github:
        done = github.redacted(patiently(post, notify))
    if not text.strip():
        raise UsageError(
            f"{_named(file)}: is empty, so the comment says that there is no result ({done}); "
            "see why the command that was to write it failed"
        )
    return done


def shortened(file: str) -> str:
    """A file, cut to the size of a comment, for another program to post."""
    return comment_text.shortened(_read(file))


def _gist(github: GitHub, text: str, repository: str, number: int) -> str:
    """The address of a new, unlisted Gist, which anyone who has that address can read."""
    advice = f"set {_GIST_TOKEN} to a token that may write Gists"
    files = {"npbench.md": {"content": text}}
    with github:
        if not _token(_GIST_TOKEN) and github.ask("GET", f"/repos/{repository}").get("private") is not False:
            raise UsageError(f"the repository is private, and anyone with the link could read one; {advice}")
        try:
            about = f"npbench on {repository}#{number}"
            made = github.ask("POST", "/gists", {"description": about, "public": False, "files": files})
        except Refused as refusal:
            if refusal.status in (401, 403, 404):
                raise UsageError(f"GitHub answered {refusal.status}; {advice}") from None
            raise
    if not re.fullmatch(r"https?://[\w./:%-]{1,300}", address := str(made.get("html_url")), re.ASCII):
        raise UsageError("GitHub's answer has no address")
    return address


def _commit(given: str | None) -> str:
    """The pull request's head. GITHUB_SHA is a merge that its page does not show."""
    if given is not None:
        if not _COMMIT.fullmatch(given):
            raise UsageError(f'--commit: "{given}" is no commit\'s hash; `git rev-parse HEAD` prints one')
        return given
    found = os.environ.get("BUILDKITE_COMMIT", "")
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        found = str(
            json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]["head"]["sha"]
        )
    return found if _COMMIT.fullmatch(found) else ""


def _whose_token(github: GitHub) -> str:
    try:
        return str(github.ask("GET", "/user").get("login"))
    except Refused as refusal:
        if refusal.status not in (403, 404):
            raise
        return _ACTIONS  # An app's token, as a workflow's is, may not ask who it is.


def _login(posted: dict[str, Any]) -> str:
    user = posted.get("user")  # None, if the account was deleted
    return str(user.get("login")) if isinstance(user, dict) else ""


def _token(*names: str) -> str:
    for name in names:
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise UsageError(f"{name}: has a space or another character that no token has; set it again")
            return token
    return ""


def _repository(given: str | None) -> str:
    name = (given or os.environ.get("GITHUB_REPOSITORY", "")).strip()
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", name, re.ASCII):
        raise UsageError("name the repository with --repo OWNER/NAME, or in GITHUB_REPOSITORY")
    return name


def _number(given: str | None) -> int:
    reference = re.fullmatch(r"refs/pull/(\d+)/\w+", os.environ.get("GITHUB_REF", ""))
    text = given or (reference[1] if reference else os.environ.get("BUILDKITE_PULL_REQUEST", ""))
    if not (match := re.fullmatch(r"#?([1-9][0-9]{0,9})", text.strip())):
        cause = f'--pr: "{given}" is no number' if given else "this is not the build of a pull request"
        raise UsageError(f"{cause}; name one with --pr NUMBER")
    return int(match[1])


def _read(file: str) -> str:
    if file == "-" and sys.stdin.isatty():
        raise UsageError("name a Markdown file, or pipe in the output of `npbench gate --markdown`")
    try:
        with sys.stdin.buffer if file == "-" else Path(file).expanduser().open("rb") as stream:
            raw = stream.read(_MAX_BYTES + 1)
        if len(raw) > _MAX_BYTES:
            raise UsageError(
                f"{_named(file)}: is over the limit of {_MAX_BYTES:,} bytes; compare fewer cells"
            )
        # PowerShell's > writes UTF-16.
        text = raw.decode("utf-16" if raw[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}; `npbench gate --markdown` prints what to post") from None
    except UnicodeDecodeError:
        raise UsageError(f"{_named(file)}: is not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n")


def _named(file: str) -> str:
    return "standard input" if file == "-" else file
