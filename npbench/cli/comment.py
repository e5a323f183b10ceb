"""Post Markdown on a GitHub pull request, or update the earlier comment. The token is $GITHUB_TOKEN."""

import argparse

from npbench.cli.printing import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="what --markdown printed (default: standard input)",
    )
    parser.add_argument("--repo", metavar="OWNER/NAME", help="(default: $GITHUB_REPOSITORY)")
    parser.add_argument(
        "--pr", metavar="NUMBER", help="(default: the one that GitHub Actions or Buildkite is building)"
    )
    parser.add_argument("--commit", metavar="HASH", help="the commit to name (default: the one being built)")
    parser.add_argument("--key", default="default", metavar="NAME", help="each key has a comment of its own")
    parser.add_argument(
        "--author", metavar="LOGIN", help="the GitHub App that the token belongs to, if any, as NAME[bot]"
    )
    parser.add_argument("--api-url", metavar="URL", help="(default: $GITHUB_API_URL, or else github.com's)")
    parser.add_argument("--print", action="store_true", help="post nothing, and print the text cut to size")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.regress.comment import comment, shortened

    if parsed.print:
        say(shortened(parsed.file))
        return 0
    where = {"repository": parsed.repo, "pull_request": parsed.pr, "api_url": parsed.api_url}
    whose = {"key": parsed.key, "author": parsed.author, "commit": parsed.commit}
    say(comment(parsed.file, **where, **whose, notify=lambda text: say(text, error=True)))
    return 0
