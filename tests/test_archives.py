"""Archives that are unpacked without limits, as a model's weights are. test_pack.py has those with limits."""

import io
import tarfile

import pytest

from npbench import archives


def tar(path, *entries, mode="w:xz"):
    """An entry is a name, a type and a link's target."""
    with tarfile.open(path, mode) as archive:
        for name, kind, target in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.size = kind, target, 4 * (kind == tarfile.REGTYPE)
            archive.addfile(entry, io.BytesIO(b"text"))
    return path


def test_links_inside_the_archive_are_kept(tmp_path):
    entries = [("a/soft", tarfile.SYMTYPE, "file"), ("a/file", tarfile.REGTYPE, "")]
    archives.extract(tar(tmp_path / "t", *entries, ("b/hard", tarfile.LNKTYPE, "a/file")), tmp_path / "out")
    assert {(tmp_path / "out" / name).read_text() for name in ("a/file", "a/soft", "b/hard")} == {"text"}


@pytest.mark.parametrize(
    "entries",
    [
        [("up", tarfile.SYMTYPE, "..")],
        [("hard", tarfile.LNKTYPE, "../t")],
        [("here", tarfile.SYMTYPE, "."), ("up", tarfile.SYMTYPE, "here/..")],
        [("up", tarfile.SYMTYPE, ".."), ("up/escaped", tarfile.REGTYPE, "")],
        [("up", tarfile.SYMTYPE, ".."), ("up/escaped", tarfile.SYMTYPE, "t")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_nothing_leads_out_of_the_folder(entries, tmp_path):
    with pytest.raises((archives.BadArchive, FileExistsError)):
        archives.extract(tar(tmp_path / "t", *entries), tmp_path / "out")
    assert not list(tmp_path.glob("escaped"))


def test_an_archive_that_is_cut_short_is_called_damaged(tmp_path):
    path = tar(tmp_path / "t", ("file", tarfile.REGTYPE, ""))
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(archives.Damaged):
        archives.extract(path, tmp_path / "out")
