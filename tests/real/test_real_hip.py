"""The distribution's own HIP runtime, which `./dev test-real` unpacks. No GPU is involved."""

import json
import re
import subprocess
import unittest

from host import BUILD, TOOL, Report


class RealHip(unittest.TestCase):
    def test_it_is_found_loaded_and_judged(self):
        [path] = {path.resolve() for path in (BUILD / "hip-runtime").rglob("libamdhip64.so.*")}
        # From glibc 2.41, HIP 5 would be refused for its executable stack.
        environment = dict(LD_LIBRARY_PATH=str(path.parent), GLIBC_TUNABLES="glibc.rtld.execstack=2")
        run = subprocess.run([TOOL, "--only", "hip", "--json"], env=environment, capture_output=True)
        report = Report(json.loads(run.stdout))
        [active] = [runtime for runtime in report["runtimes"] if runtime["active"]]
        release = tuple(map(int, re.search(r"\.so\.(\d+)\.(\d+)", path.name).groups()))
        self.assertEqual(report.check("hip.active")["status"], "pass")
        self.assertEqual(active["path"], str(path))
        self.assertEqual(tuple(map(int, active["version"].split(".")[:2])), release)
        self.assertEqual((active["ais"], run.returncode), (True, 0) if release >= (7, 2) else (False, 1))


unittest.main()
