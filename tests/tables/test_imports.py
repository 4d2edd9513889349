import subprocess
import sys

CODE = """
import sys, pathlib, fewlabel.run.job
from fewlabel.features import TableEncoder
from fewlabel.tables import read_table

TableEncoder().fit_transform(read_table(pathlib.Path("t.csv"), "team").records)
print(*sys.modules)
"""


def test_a_csv_of_numbers_and_categories_loads_no_library_of_another_format(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,team\n" + "1.5,u,x\n2.5,v,y\n" * 5)
    loaded = subprocess.check_output([sys.executable, "-c", CODE], cwd=tmp_path, text=True)
    unused = {"PIL", "pyarrow", "python_calamine", "xlsxwriter", "sklearn.feature_extraction"}
    assert not {*unused, "fewlabel.features.encoders.networks"} & set(loaded.split())


def test_the_default_loads_none_of_the_slowest_modules():
    code = "import sys, fewlabel.run.steps.label, fewlabel.auto.classifier; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sklearn.base" in loaded
    assert not {"scipy.stats", "scipy.optimize", "sklearn.neighbors", "sklearn.ensemble"} & loaded
