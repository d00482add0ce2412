"""Config providers, the secrets they give, and the files that REST users may touch."""

import os

import pytest

from harness import file_sink, file_source, unique, wait_lines

PACKAGE = "org.apache.kafka.common.config.provider."
PROVIDERS = {
    "config.providers": "file,dir,env",
    "config.providers.file.class": PACKAGE + "FileConfigProvider",
    "config.providers.dir.class": PACKAGE + "DirectoryConfigProvider",
    "config.providers.env.class": PACKAGE + "EnvVarConfigProvider",
}


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "private").write_text("k=private-text\n")
    return folder


@pytest.fixture(scope="module")
def worker(new_module_worker, broker, outside):
    """Its own folder is allowed, and it has its broker's address from a provider."""
    worker = new_module_worker(PROVIDERS, env={"CULVERT_TEST_WORD": "from-the-environment"})
    (worker.folder / "plugins").mkdir()
    worker.settings |= {
        "file.allowed.paths": worker.folder,
        "plugin.path": worker.folder / "plugins",
        "bootstrap.servers": f"${{file:{worker.write('login', f'b={broker.address}')}:b}}",
        "listeners.https.ssl.keystore.location": worker.write("store.jks", "a store"),
    }
    worker.free_topic = broker.create_topic()
    return worker.start(file_source(outside / "private", worker.free_topic))


def stamped(worker, topic, stamp):
    """A source that writes `stamp` into each record."""
    settings = {
        "transforms": "wrap,stamp",
        "transforms.wrap.type": "HoistField$Value",
        "transforms.wrap.field": "line",
        "transforms.stamp.type": "InsertField$Value",
        "transforms.stamp.static.field": "stamp",
        "transforms.stamp.static.value": stamp,
    }
    return file_source(worker.write(unique(), "a\n"), topic, settings)


def refusal(worker, config):
    response = worker.post("/connectors", {"name": config["name"], "config": config})
    assert response.status_code == 400, response.text
    return response.json()["message"]


def test_each_provider_gives_its_value(worker, broker, topic):
    keys = worker.write("keys", "k=from-a-file\n")
    worker.write("whole", "from-a-folder")
    stamp = f"${{file:{keys}:k}} ${{dir:{worker.folder}:whole}} ${{env:CULVERT_TEST_WORD}}"
    worker.create(stamped(worker, topic, stamp + " ${env:CULVERT_TEST_UNSET}"))
    assert broker.values(topic, 1) == [
        b"Struct{line=a,stamp=from-a-file from-a-folder from-the-environment "
        b"${env:CULVERT_TEST_UNSET}}"
    ]
    assert "${env:CULVERT_TEST_UNSET} in transforms.stamp.static.value does not" in worker.log


def test_a_restarted_task_reads_the_secret_afresh(worker, broker, topic):
    keys = worker.write(unique(), "k=first-secret\n")
    config = stamped(worker, topic, f"${{file:{keys}:k}}")
    name = worker.create(config)
    broker.values(topic, 1)
    keys.write_text("k=second-secret\n")
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    worker.wait_running(name)
    with open(config["file"], "a") as lines:
        lines.write("b\n")
    worker.wait_for(lambda: b"Struct{line=b,stamp=second-secret}" in broker.values(topic), "it")


def test_a_password_shows_as_its_placeholder_everywhere(worker, broker, topic):
    secret = unique("pa55word")
    placeholder = f"${{file:{worker.write(unique(), f'password={secret}')}:password}}"
    config = stamped(worker, topic, placeholder) | {"database.password": placeholder}
    name = worker.create(config)
    assert secret.encode() in broker.values(topic, 1)[0]
    # The file cannot be opened, so the task's error quotes its path.
    broken = worker.create(file_sink(f"{worker.folder}/{placeholder}/out", topic))
    invalid = config | {"name": unique(), "tasks.max": placeholder, "key.converter": placeholder}
    validate = "/connector-plugins/FileStreamSource/config/validate"
    shown = [
        worker.get(f"/connectors/{name}").text,
        worker.get(f"/connectors/{name}/config").text,
        worker.get(f"/connectors/{name}/tasks").text,
        worker.put(validate, config).text,
        worker.put(validate, invalid).text,
        refusal(worker, invalid),
        refusal(worker, invalid | {"connector.class": placeholder}),
        worker.wait_failed(broken),
        worker.get("/connectors?expand=status&expand=info").text,
        worker.log,
    ]
    for text in shown:
        assert placeholder in text and secret not in text, text
    for process in worker.children():
        assert secret not in " ".join(process.cmdline())


def test_a_connector_on_the_command_line_may_use_any_file(worker, broker):
    assert broker.values(worker.free_topic, 1) == [b"k=private-text"]


def test_paths_outside_are_refused(worker, topic, outside):
    (worker.folder / "link").symlink_to(outside)
    (worker.folder / "dangling").symlink_to(outside / "new")
    paths = [outside / "private", "link/private", "dangling", f"new/../../{outside.name}/new"]
    configs = [make(path, topic) for path in paths for make in (file_source, file_sink)]
    configs += [
        stamped(worker, topic, f"${{file:{outside}/private:k}}"),
        stamped(worker, topic, f"${{dir:{outside}:private}}"),
        file_sink("out", topic, {"consumer.override.ssl.truststore.location": str(paths[0])}),
    ]
    for config in configs:
        assert "file.allowed.paths" in refusal(worker, config), config
    assert os.listdir(outside) == ["private"]


def test_a_path_from_a_provider_is_judged_too(worker, topic, outside):
    keys = worker.write(unique(), f"path={outside}/private")
    message = refusal(worker, file_source(f"${{file:{keys}:path}}", topic))
    assert "file.allowed.paths" in message and str(outside) not in message


def test_a_link_made_after_validation_fails_the_task(worker, topic, outside):
    config = file_sink("later", topic)
    body = {"name": config["name"], "config": config, "initial_state": "STOPPED"}
    worker.call("POST", "/connectors", body)
    (worker.folder / "later").symlink_to(outside / "new")
    worker.call("PUT", f"/connectors/{config['name']}/resume")
    assert "file.allowed.paths" in worker.wait_failed(config["name"])
    assert os.listdir(outside) == ["private"]


def test_the_workers_own_files_are_refused_but_not_those_beside_them(worker, broker, topic):
    os.link(worker.folder / "worker.properties", worker.folder / "copy")
    own = ["worker.properties", "copy", "connector-0.properties", "offsets", "store.jks", "login"]
    for path in [*own, "plugins/new.so"]:
        for make in (file_source, file_sink):
            assert "the worker's own" in refusal(worker, make(path, topic)), path
    for placeholder in ["${file:worker.properties:listeners}", "${dir:.:store.jks}"]:
        assert "the worker's own" in refusal(worker, stamped(worker, topic, placeholder))
    broker.produce(topic, ["beside"])
    worker.create(file_sink("offsets.txt", topic))
    assert wait_lines(worker.folder / "offsets.txt", 1) == ["beside"]


def test_editing_a_command_line_connector_restricts_it(worker):
    first = (worker.folder / "connector-0.properties").read_text().splitlines()[0]
    response = worker.patch(f"/connectors/{first.split('=')[1]}/config", {"topic": "elsewhere"})
    assert response.status_code == 400 and "file.allowed.paths" in response.text


@pytest.mark.parametrize("at_home", [False, True])
def test_by_default_the_temporary_and_working_folders_are_allowed(
    new_worker, tmp_path, outside, at_home
):
    worker = new_worker()
    worker.env = {"TMPDIR": tmp_path, "HOME": worker.folder if at_home else outside}
    worker.start()

    def allowed(path):
        validate = "/connector-plugins/FileStreamSink/config/validate"
        return worker.call("PUT", validate, file_sink(path, "t"))["error_count"] == 0

    assert allowed(tmp_path / "new") and not allowed(outside / "new")
    assert allowed("new") != at_home
