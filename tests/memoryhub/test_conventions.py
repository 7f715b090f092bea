"""Conventions that keep the code easy to search and to read."""

import ast
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from memoryhub import catalogue, registration
from tenants.operation import Operation

ROOT = Path(__file__).parents[2]
APPS = ("tenants", "memories", "consolidation", "erasure", "memoryhub")
# Django looks these classes up by name.
DJANGO_NAMES = {"Command", "Migration"}
# Both are released under this name: a model of the admin, and a type of the API and its SDKs.
RELEASED_TWINS = {"Block": ["memories/models/proxies.py", "memories/recall/request.py"]}


def app_files(pattern):
    return sorted(path for app in APPS for path in (ROOT / app).rglob(pattern))


def test_no_two_classes_share_a_name():
    """A nested class, such as `Job.Status`, is always written with its owner's name, so it does not count."""
    files_by_name = defaultdict(list)
    for path in app_files("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and node.name not in DJANGO_NAMES:
                files_by_name[node.name].append(str(path.relative_to(ROOT)))

    assert files_by_name["Memory"] == ["memories/models/memory.py"]
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == RELEASED_TWINS


def modules_using(*decorators):
    """The dotted names of the modules that declare something with one of these decorators."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in app_files("*.py")
        for node in ast.parse(path.read_text()).body
        for decorator in getattr(node, "decorator_list", [])
        if ast.unparse(getattr(decorator, "func", decorator)) in decorators
    }


def test_every_module_with_background_work_is_listed():
    assert modules_using("job", "periodic_task", "poller", "deadlines", "shared_task") == set(
        registration.BACKGROUND_WORK
    )


def test_every_module_with_a_signal_receiver_is_listed():
    assert modules_using("receiver") == set(registration.SIGNAL_RECEIVERS)


def test_every_operation_with_a_route_is_in_the_catalogue():
    declared = [each for module in modules_using("operation") for each in vars(import_module(module)).values()]
    assert {each.name for each in declared if isinstance(each, Operation) and each.path} == set(catalogue.OPERATIONS)


def test_every_module_that_registers_an_admin_is_listed_by_its_package():
    listed = {f"{app}.admin.{name}" for app in APPS for name in getattr(import_module(f"{app}.admin"), "__all__", [])}
    assert modules_using("admin.register") == listed


def test_no_line_of_a_template_is_longer_than_python_may_be():
    lengths = {path: max(map(len, path.read_text().splitlines())) for path in (ROOT / "templates").rglob("*.html")}
    assert lengths
    assert {str(path.relative_to(ROOT)): length for path, length in lengths.items() if length > 132} == {}
