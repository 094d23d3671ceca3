import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_small_and_diagnoses_outside_the_checkout_without_torch(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 75_000_000
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    script = (
        "import json, sys, ddxkit\n"
        "names = [ddxkit.diagnose('barking cough and stridor, age 2', model=m).differential[0].name"
        " for m in ('general', 'ddxplus')]\n"
        "print(json.dumps([ddxkit.__file__, names, ddxkit.code(['croup'])[0].code, 'torch' in sys.modules]))"
    )
    home = tmp_path / "home"
    home.mkdir()
    environment = {"HOME": str(home), "TMPDIR": str(home)}
    command = [sys.executable, "-c", script]
    result = subprocess.run(command, cwd=tmp_path / "site", env=environment, capture_output=True, check=True)
    assert list(home.iterdir()) == []  # ONNX Runtime's telemetry would leave its session file here.
    location, names, code, has_torch = json.loads(result.stdout)
    assert Path(location).is_relative_to(tmp_path)
    assert (names, code, has_torch) == (["Croup", "Croup"], "J05.0", False)
    shutil.rmtree(tmp_path / "site")
