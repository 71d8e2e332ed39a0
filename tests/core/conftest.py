import os
import subprocess
import sys

import pytest


@pytest.fixture
def python(pytestconfig):
    """Runs code in a fresh process."""

    def run_code(code, status=0, **environment):
        command, root = [sys.executable, "-B", "-c", code], pytestconfig.rootpath
        settings = os.environ | environment
        done = subprocess.run(command, capture_output=True, text=True, cwd=root, env=settings)
        assert done.returncode == status, done.stderr
        return done

    return run_code
