"""Opens a tap, and waits until it is in place."""

from concurrent.futures import ThreadPoolExecutor

from .waiting import wait_until


def tap(asked, name, request, action, tasks=1, workers=None):
    """Returns the response, having called `action` once the tap is on `tasks` tasks.

    The tasks run on `workers`, by default on the one that is asked.
    """
    workers = workers or [asked]
    for worker in workers:
        worker.call("PUT", "/admin/loggers/culvert.runner", {"level": "DEBUG"})

    def opened():
        lines = [line for worker in workers for line in worker.log.splitlines()]
        return sum(f"[{name}|" in line and "A tap is open" in line for line in lines)

    before = opened()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(asked.post, f"/connectors/{name}/tap", {"timeout_ms": 60_000} | request)
        wait_until(lambda: opened() >= before + tasks or reply.done(), "the tap to open")
        action()
        return reply.result()
