import os
import signal
import stat

import pytest

import xytopo as xt
from xytopo.core.files import check_target, replacing


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    target = tmp_path / "data"
    target.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(target) as stream:
        stream.write(b"new" * (1 // 0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_job_that_is_ended_while_it_writes_leaves_no_draft(python, tmp_path):
    (tmp_path / "data").write_text("old")
    code = (
        "import signal; from xytopo.core.files import replacing\n"
        f"with replacing({str(tmp_path / 'data')!r}): signal.raise_signal(signal.SIGTERM)"
    )
    python(code, status=-signal.SIGTERM)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_follows_a_link_and_spares_special_files(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "data")
    with replacing(tmp_path / "link") as stream:
        stream.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "data").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(xt.InputError, match="regular"), replacing(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o440])
def test_a_replaced_file_keeps_its_mode_from_the_first_byte(tmp_path, mode):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "data"):
        pass
    assert (tmp_path / "data").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "data").chmod(mode)
    with replacing(tmp_path / "data") as stream:
        assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == mode
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == mode


@pytest.mark.parametrize("name", ["file/below", "x" * 300, "new/" + "x" * 300, "loop", "pipe", "."])
def test_a_target_that_cannot_be_written_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(xt.InputError, match="cannot write"):
        check_target(tmp_path / name, force=True)


def test_a_full_quota_is_found_by_the_check(python, tmp_path):
    code = (
        "import resource; from xytopo.core.files import check_target;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
        f"check_target({str(tmp_path / 'data')!r}, force=False)"
    )
    assert "InputError: cannot write" in python(code, status=1).stderr


def test_the_check_leaves_no_trace(tmp_path):
    check_target(tmp_path / "new" / "folder" / "data", force=False)
    assert not list(tmp_path.iterdir())
