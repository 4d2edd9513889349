"""What the server refuses."""

import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
from typer.testing import CliRunner

from fewlabel.cli import app


def test_only_its_own_page_with_the_token_gets_an_answer(serve):
    server = serve()
    link = urlsplit(server.link)

    def ask(path, query=link.query, body=None, **headers):
        connection = HTTPConnection(link.hostname, link.port, timeout=60)
        connection.request("POST" if body else "GET", f"{path}?{query}", body, headers)
        return connection.getresponse()

    turn = json.dumps({"tab": "a", "task": None, "holding": []})
    for path, body in [("/", None), ("/main.js", None), ("/turn", turn)]:
        assert ask(path, body=body).status == 200
        assert ask(path, body=body, Origin=f"http://{link.netloc}").status == 200
        for query in ("", "token=", link.query[:-1], "token=%C3%A9"):
            assert ask(path, query, body).status == 403
        for headers in ({"Host": f"example.org:{link.port}"}, {"Origin": "http://127.0.0.1:1"}):
            assert ask(path, body=body, **headers).status == 403
    for path in ("/cases.csv", "/../cases.csv", "/index.html", "/%2e%2e/routes.py", "/close"):
        assert ask(path).status == 404
    assert ask("/turn", body='{"tab": 1}').status == 400
    assert "default-src 'none'" in ask("/").headers["Content-Security-Policy"]
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_busy_port_and_a_missing_file_get_a_message(truth):
    def refusal(line):
        result = CliRunner().invoke(app, f"serve {line} --target team --no-browser".split())
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr

    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} is in use" in refusal(f"cases.csv --port {port}")
    assert "casts.csv does not exist" in refusal("casts.csv")
