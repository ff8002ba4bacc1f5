"""`train --serve`."""

import queue
import re
from concurrent.futures import ThreadPoolExecutor

from ecotope import lab

from .serving import PATIENCE, client_of


def test_the_page_shows_each_generation_and_closing_it_changes_nothing(town, capsys):
    reached, allowed = queue.Queue(), queue.Queue()

    def hold(update):
        if update.done in (2, 3):
            reached.put(update.done)
            allowed.get(timeout=PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(lab.train, town, out="watched", serve=True, port=0, debug=True, progress=hold)
        reached.get(timeout=PATIENCE)
        with client_of(re.search(r"http\S+", capsys.readouterr().out)[0]) as client:
            client.until(lambda: "generation 1" in client.text("state") and client.pictures and client.runs_on())
            assert client.until(lambda: client.widgets.get("fitness 0"))["x"] == [1, 2]
            allowed.put(None)
            client.until(lambda: client.widgets["fitness 0"]["x"] == [1, 2, 3])
        allowed.put(None)
        work.result()
    lab.train(town, out="unwatched", debug=True)
    watched, unwatched = ([row["best"] for row in lab.read(name).history] for name in ("watched", "unwatched"))
    assert watched == unwatched and len(watched) == 6
    assert client.widgets["fitness 0"]["lines"][0]["y"] == watched[:3]
