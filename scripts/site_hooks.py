"""MkDocs' hooks, which let the pages keep links that work in a clone.

A site holds only `docs/`. So the changelog becomes a page, and so does each file or folder outside it that
a page links to.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
LINK_UP = re.compile(r"(?<=\]\()(\.\./[^)#]+)(#[^)]*)?(?=\))")
PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}


def outside(page: str, link: str) -> Path | None:
    target = ((DOCS / page).parent / link).resolve()
    return target if target.exists() and not target.is_relative_to(DOCS) else None


def page_of(target: Path) -> str:
    return PAGES.get(target, f"files/{target.relative_to(ROOT)}.md")


def listing(target: Path) -> str:
    parts = [f"# {target.relative_to(ROOT)}"]
    for path in sorted(target.rglob("*")) if target.is_dir() else [target]:
        if path.is_file() and "__pycache__" not in path.parts:
            parts += [f"## {path.relative_to(target)}"] * target.is_dir()
            parts.append(f"````{path.suffix[1:]}\n{path.read_text(encoding='utf-8')}````")
    return "\n\n".join(parts)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    targets = {
        target
        for page in files.documentation_pages()
        for link, _ in LINK_UP.findall(page.content_string)
        if (target := outside(page.src_uri, link))
    }
    for target in targets - PAGES.keys():
        hidden = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, page_of(target), content=listing(target), inclusion=hidden))
    changes = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changes))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def inside(link: re.Match[str]) -> str:
        if not (target := outside(page.file.src_uri, link[1])):
            return link[0]
        return os.path.relpath(DOCS / page_of(target), (DOCS / page.file.src_uri).parent)

    # GitHub needs a bar in a table's code to be escaped, and MkDocs would show the backslash.
    def unescaped(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row[0])

    return re.sub(r"(?m)^\|.*", unescaped, LINK_UP.sub(inside, markdown))
