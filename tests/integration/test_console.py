"""The web console, in Chromium, on a worker that asks for a password."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from harness import (
    JSON_CONVERTER,
    ROOT,
    Record,
    file_sink,
    file_source,
    unique,
    wait_equal,
    wait_lines,
)
from harness.browser import chromium, watched_page
from harness.feed import Feed

PACKAGE = "org.apache.kafka.connect.rest.basic.auth.extension"
LOGIN = ("alice", "wonderland")
MARKUP = '<img src="/planted" class="planted">'
PLAIN_JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    extension = {"rest.extension.classes": f"{PACKAGE}.BasicAuthSecurityRestExtension"}
    worker = new_module_worker(extension | {"rest.jaas.file": "jaas.conf"})
    module = f"{PACKAGE}.PropertyFileLoginModule"
    worker.write("jaas.conf", f'KafkaConnect {{ {module} required file="users"; }};')
    worker.write("users", "=".join(LOGIN))
    worker.http.auth = LOGIN
    return worker.start()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, worker):
    with watched_page(browser, worker.url, LOGIN) as page:
        yield page
        assert page.locator(".planted").count() == 0
    for name in worker.call("GET", "/connectors"):
        worker.remove(name)


def visit(page, *segments):
    page.goto("/ui/#/" + "/".join(quote(segment, safe="") for segment in segments))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(page, key):
    return page.get_by_label(key, exact=True)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def confirm(page, verb):
    button(page.get_by_role("dialog"), verb).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def save(page, verb="Save"):
    button(page, verb).click()
    expect(card(page, "Tasks")).to_be_visible()


def config_of(worker, name):
    return worker.call("GET", f"/connectors/{quote(name, safe='')}/config")


def create_stopped(worker, config):
    body = {"name": config["name"], "config": config, "initial_state": "STOPPED"}
    return worker.call("POST", "/connectors", body)["name"]


def test_every_file_is_served_behind_the_password_and_under_the_policy(worker):
    files = list((ROOT / "worker/console/web").iterdir())
    assert files
    for file in files:
        reply = worker.get(f"/ui/{file.name}", headers={"Accept": "text/html"})
        assert reply.content == file.read_bytes(), file.name
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert worker.get("/ui/", auth=("alice", "guess")).status_code == 401
    assert worker.get("/ui", allow_redirects=False).headers["Location"] == "ui/"
    for path in ["/ui/absent.js", "/ui/..%2Ffiles.c", "/ui/web/main.js"]:
        assert worker.get(path).status_code == 404, path


def test_the_overview_plots_throughput_and_lag(page, worker, topic, tmp_path):
    with Feed(tmp_path / "in"):
        source = worker.create(file_source(tmp_path / "in", topic))
        sink = worker.create(file_sink(tmp_path / "out", topic))
        wait_lines(tmp_path / "out", 1)
        worker.call("PUT", f"/connectors/{sink}/pause")
        page.goto("/ui")
        rows = card(page, "Connectors").locator("tbody tr")
        expect(rows).to_have_text(
            [re.compile(f"{sink}.*FileStreamSink.*Paused"), re.compile(f"{source}.*Running1 / 1")]
        )
        expect(rows.last).to_contain_text(re.compile(r"\d (Ki)?B\d"))  # The lag, in bytes.
        expect(card(page, "Workers")).to_contain_text(f"127.0.0.1:{worker.port}")
        plot = card(page, "Throughput").locator("time-plot")
        expect(plot).to_contain_text(re.compile("Sources [1-9]"))
        expect(card(page, "Lag")).to_contain_text(re.compile("All tasks [1-9]"))
        expect(plot.locator(".source .line")).to_have_attribute("d", re.compile(r"M\S+ \S+"))

    for _ in range(100):  # Back to the first sample, which has none before it to give a rate.
        plot.press("ArrowLeft")
        if "Sources –" in plot.inner_text():
            break
    expect(plot).to_contain_text("Sources –")
    page.keyboard.press("/")
    page.keyboard.type("PAUSED")
    expect(rows).to_have_text([re.compile(sink)])


def test_a_form_creates_a_connector_with_a_converter_and_transforms(
    page, worker, broker, topic, tmp_path
):
    name = unique("made")
    broker.produce(topic, ['{"card": "4111"}'])
    visit(page, "new")
    page.get_by_role("link", name="FileStreamSink").click()
    button(page, "Create").click()
    expect(field(page, "name")).to_be_focused()
    expect(field(page, "name")).to_have_attribute("aria-invalid", "true")

    page.keyboard.type(name)
    field(page, "tasks.max").fill("0")
    expect(field(page, "tasks.max")).to_have_accessible_description(re.compile("at least 1"))
    field(page, "tasks.max").fill("")
    field(page, "topics").fill(topic)
    field(page, "file").fill(str(tmp_path / "out"))
    field(page, "value.converter").select_option(label="JsonConverter")
    field(page, "value.converter.schemas.enable").select_option("false")
    for alias, kind in [("wrap", "HoistField$Value"), ("gone", "Filter"), ("", "MaskField$Value")]:
        button(page, "Add transform").click()
        page.get_by_role("dialog").get_by_label("Type").select_option(label=kind)
        page.get_by_role("dialog").get_by_label("Name").fill(alias)
        confirm(page, "Add")
    field(page, "transforms.wrap.field").fill("order")
    field(page, "transforms.maskField.fields").fill("card")
    button(page, "Remove gone").click()
    button(page, "Move maskField up").click()
    expect(card(page, "Review").get_by_role("status")).to_have_text("Valid")
    save(page, "Create")

    assert wait_lines(tmp_path / "out", 1) == ["{order={card=}}"]
    assert config_of(worker, name) == PLAIN_JSON | {
        "name": name,
        "connector.class": "org.apache.kafka.connect.file.FileStreamSinkConnector",
        "topics": topic,
        "file": str(tmp_path / "out"),
        "transforms": "maskField,wrap",
        "transforms.maskField.type": "org.apache.kafka.connect.transforms.MaskField$Value",
        "transforms.maskField.fields": "card",
        "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Value",
        "transforms.wrap.field": "order",
    }


def test_an_edit_hides_and_keeps_secrets_and_what_it_did_not_touch(page, worker, tmp_path):
    config = {
        "name": unique("kept"),
        "connector.class": "JdbcSinkConnector",
        "topics": "t",
        "connection.url": f"jdbc:sqlite:{tmp_path}/db",
        "connection.password": " hunter2 ",
        "batch.size": "7",
        "our.private.key": "hunter3\r\nsecond line\n",
        "our.keyfile": "hunter4",
        "our.note": MARKUP,
        "our.blank": "",
    }
    name = create_stopped(worker, config)
    visit(page, "connectors", name, "settings")
    expect(field(page, "connection.password")).to_have_attribute("type", "password")
    expect(field(page, "our.private.key")).to_have_css("-webkit-text-security", "disc")
    expect(field(page, "our.note")).to_have_value(MARKUP)
    choices = field(page, "insert.mode").locator("option")
    expect(choices).to_have_text(["Default: insert", "insert", "upsert", "update"])
    field(page, "batch.size").fill("")

    button(page, "Edit as JSON").click()
    box = page.get_by_role("dialog").get_by_role("textbox")
    assert "hunter" not in box.input_value() + page.content()
    shown = json.loads(box.input_value())
    box.fill(json.dumps(shown | {"name": "another"}))
    button(page, "Apply to the form").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be renamed")
    box.fill(json.dumps(shown | {"our.number": 2**63 - 1}))
    confirm(page, "Apply to the form")

    page.get_by_role("link", name="Tap").click()
    worker.call("PATCH", f"/connectors/{name}/config", {"topics": "changed-meanwhile"})
    page.go_back()
    expect(field(page, "our.number")).to_have_value(str(2**63 - 1))
    worker.call("PATCH", f"/connectors/{name}/config", {"tasks.max": "2"})
    save(page)
    del config["batch.size"]
    config |= {"topics": "changed-meanwhile", "tasks.max": "2", "our.number": str(2**63 - 1)}
    assert config_of(worker, name) == config


def test_a_password_is_validated_only_whole_and_keeps_pasted_line_ends(page):
    sent = []
    page.on("request", lambda each: each.method == "PUT" and sent.append(each.post_data_json))
    visit(page, "new", "JdbcSinkConnector")
    field(page, "tasks.max").fill("0")
    field(page, "connection.password").press_sequentially("hun")
    expect(field(page, "tasks.max")).to_have_attribute("aria-invalid", "true")
    with page.expect_response(lambda each: "hunter2" in (each.request.post_data or "")):
        page.keyboard.type("ter2")
        page.keyboard.press("Tab")
    assert {each.get("connection.password") for each in sent} == {None, "hunter2"}
    assert "hunter" not in card(page, "Review").inner_text()

    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "first\nsecond\n")
    field(page, "connection.password").fill("typed ")
    page.keyboard.press("Control+V")
    expect(field(page, "connection.password")).to_have_value("typed first\nsecond\n")


def test_a_setting_that_is_added_keeps_the_focus_when_it_gets_a_definition(page, worker):
    name = create_stopped(worker, file_sink(None, "t"))
    visit(page, "connectors", name, "settings")
    button(page, "Add setting").click()
    page.keyboard.type("trigger.interval.ms\n")
    added = field(page, "trigger.interval.ms")
    expect(added).to_be_focused()
    page.keyboard.type("5")
    expect(added).to_have_attribute("placeholder", "0")
    page.keyboard.type("000\n")
    expect(added).to_have_value("5000")
    assert "trigger.interval.ms" not in config_of(worker, name)
    save(page)
    assert config_of(worker, name)["trigger.interval.ms"] == "5000"


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the Tab key does not reach {target}")


def test_a_connector_with_an_awkward_name_is_steered_by_keyboard(page, worker, topic, tmp_path):
    name = worker.create(file_source(tmp_path / "in", topic, {"name": f"a/b?c#d%2F é {MARKUP}"}))
    worker.wait_running(name)

    def use(target):
        tab_to(page, target)
        page.keyboard.press("Enter")

    visit(page)
    use(page.get_by_role("link", name=name))
    expect(page.locator("h1 .name")).to_have_text(name)
    use(button(page, "Pause"))
    worker.wait_state(name, "PAUSED")
    expect(button(page, "Resume")).to_be_focused()
    page.keyboard.press("Enter")
    worker.wait_running(name)
    use(button(page, "Stop"))
    worker.wait_state(name, "STOPPED", tasks=0)
    use(button(page, "Delete"))
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page, "Delete")).to_be_focused()
    assert worker.status(name)
    page.keyboard.press("Enter")
    use(button(page.get_by_role("dialog"), "Delete"))
    expect(card(page, "Connectors")).to_contain_text("No connectors yet")
    assert worker.call("GET", "/connectors") == []


def test_a_failure_is_shown_as_text_and_restarted(page, worker, broker, topic, tmp_path):
    path = tmp_path / '<b class="planted">' / "out"
    broker.produce(topic, ["through"])
    name = worker.create(file_sink(path, topic))
    trace = worker.wait_failed(name)
    assert "planted" in trace
    visit(page, "connectors", name)
    expect(card(page, "Failures").locator("pre")).to_have_text(trace)
    path.parent.mkdir()
    button(page, "Restart failed").click()
    assert wait_lines(path, 1) == ["through"]
    expect(card(page, "Failures")).to_have_count(0)


def test_offsets_keep_their_digits_through_an_edit(page, worker, topic, tmp_path):
    name = create_stopped(worker, file_source(tmp_path / "in", topic))
    entry = {"partition": {"filename": MARKUP}, "offset": {"position": 2**53 + 1}}
    worker.call("PATCH", f"/connectors/{name}/offsets", {"offsets": [entry]})
    visit(page, "connectors", name, "offsets")
    expect(card(page, "Committed offsets")).to_contain_text(str(2**53 + 1))
    button(page, "Edit").click()
    box = page.get_by_role("dialog").get_by_role("textbox")
    assert json.loads(box.input_value()) == entry["offset"]
    box.fill('{"position": -1}')
    button(page, "Change").click()
    expect(page.get_by_role("alert")).to_contain_text("position")
    box.fill(json.dumps({"position": 2**53 + 3}))
    confirm(page, "Change")
    assert worker.offsets(name) == [entry | {"offset": {"position": 2**53 + 3}}]
    button(page, "Reset").click()
    confirm(page, "Reset")
    expect(card(page, "Committed offsets")).to_contain_text("Nothing is committed")
    assert worker.offsets(name) == []


def test_offsets_are_listed_when_partitions_have_long_numbers(page, worker, topic, tmp_path):
    name = create_stopped(worker, file_source(tmp_path / "in", topic))
    partitions = [{"filename": "a", "shard": 2**53 + n} for n in (1, 3)]
    offsets = [{"partition": each, "offset": {"position": 0}} for each in partitions]
    worker.call("PATCH", f"/connectors/{name}/offsets", {"offsets": offsets})
    visit(page, "connectors", name, "offsets")
    expect(card(page, "Committed offsets")).to_contain_text(str(2**53 + 3))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_dead_letters_are_read_and_replayed(page, worker, broker, topic, tmp_path):
    queue = {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": broker.create_topic(),
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    bad = [f"{MARKUP} {number}" for number in range(22)]
    broker.produce(topic, [Record(value, headers=[(MARKUP, "1")]) for value in bad])
    name = worker.create(file_sink(tmp_path / "out", topic, PLAIN_JSON | queue))
    broker.consume(queue["errors.deadletterqueue.topic.name"], len(bad))
    worker.call("PATCH", f"/connectors/{name}/config", dict.fromkeys(PLAIN_JSON))

    visit(page, "connectors", name, "letters")
    letters = card(page, "Dead letters")
    expect(letters.locator("summary")).to_have_count(20)
    button(page, "Show more").click()
    expect(letters.locator("summary code")).to_have_text(bad)
    letters.locator("summary").nth(3).click()
    expect(letters.locator("dl")).to_contain_text(f"{topic} [0] @3")
    expect(letters.locator("dl")).to_contain_text("invalid JSON")
    button(page, "Replay this letter").click()
    confirm(page, "Replay")
    assert wait_lines(tmp_path / "out", 1) == [bad[3]]
    expect(letters).to_contain_text("21 letters waiting")
    button(page, "Replay all").click()
    confirm(page, "Replay")
    expect(letters).to_contain_text("0 letters waiting")
    assert wait_lines(tmp_path / "out", 22) == [bad[3], *bad[:3], *bad[4:]]


def test_the_tap_follows_records_through_their_stages(page, worker, topic, tmp_path):
    insert = {
        "transforms": "wrap",
        "transforms.wrap.type": "HoistField$Value",
        "transforms.wrap.field": MARKUP,
    }
    with Feed(tmp_path / "in"):
        name = worker.create(file_source(tmp_path / "in", topic, PLAIN_JSON | insert))
        worker.wait_running(name)
        visit(page, "connectors", name, "tap")
        button(page, "Start tap").click()
        page.locator("summary").first.click()
    expect(button(page, "Start tap")).to_be_visible()
    expect(page.locator(".stages h3")).to_have_text(["read", "transforms.wrap", "encoded"])
    expect(page.locator(".stages li").last).to_contain_text(f'{{{json.dumps(MARKUP)}:"line ')


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        color = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(re.search(r"\d+", color)[0]) < 128

    visit(page)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    button(page, "Switch between light and dark").click()
    page.reload()
    expect(page.locator("h1")).to_have_text("Overview")
    assert not is_dark()


def test_an_outage_is_reported_until_it_ends(page, worker):
    visit(page, "connectors", "absent")
    expect(page.get_by_role("main")).to_contain_text("There is no connector named absent")
    worker.stop()
    expect(page.get_by_role("alert")).to_contain_text("The worker does not answer")
    worker.start()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_name_that_a_browser_would_resolve_reaches_no_other_connector(browser, new_worker):
    """To a browser, connectors/./offsets is the connector that is named "offsets"."""
    worker = new_worker().start(*(file_sink(None, "t", {"name": n}) for n in (".", "offsets")))
    wait_equal(lambda: len(worker.call("GET", "/connectors")), 2)
    with watched_page(browser, worker.url) as page:
        visit(page, "connectors", ".", "offsets")
        expect(page.get_by_role("alert")).to_contain_text("cannot address")
