from cosim import doctor
from cosim.doctor import diagnose


def failures():
    return {finding.name: finding for finding in diagnose() if finding.required and not finding.ok}


def test_working_installation():
    findings = {finding.name: finding for finding in diagnose()}
    assert all(finding.ok for finding in findings.values() if finding.required)
    assert "1 V" in findings["test solve"].detail


def test_missing_library_and_unusable_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NGSPICE_LIBRARY_PATH", str(tmp_path / "gone.so"))
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "file"))
    found = failures()
    assert found.keys() == {"ngspice library", "cache"}
    assert found["ngspice library"].fix == "unset NGSPICE_LIBRARY_PATH"


def test_missing_package(monkeypatch):
    monkeypatch.setattr(doctor.metadata, "requires", lambda _: ["numpy>=1", "not-installed-here>=2"])
    assert failures()["Python packages"].fix.endswith("pip install --force-reinstall 'not-installed-here>=2'")
