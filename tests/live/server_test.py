"""Real clients against the demo's server, which this test starts."""

import asyncio
import http.client
import json
import socket
import tempfile
import unittest
from pathlib import Path

import websockets
from programs import ServingDemo, run

TIMEOUT = 120
MOST_CLIENTS = 8
MOST_BYTES = 4096


async def ask(client, request):
    await client.send(request if isinstance(request, (str, bytes, list)) else json.dumps(request))
    return json.loads(await asyncio.wait_for(client.recv(), TIMEOUT))


async def times_after(client, frame):
    """The times of the first frame later than `frame`."""
    async def poll():
        while (answer := await ask(client, {"cmd": "profile.passes"})).get("frame", 0) <= frame:
            await asyncio.sleep(0.05)
        return answer
    return await asyncio.wait_for(poll(), TIMEOUT)


class Server(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.demo = ServingDemo()
        cls.addClassCleanup(cls.demo.stop)
        cls.host = f"127.0.0.1:{cls.demo.port}"

    async def asyncSetUp(self):
        asyncio.get_running_loop().set_debug(False)

    def connect(self, **options):
        return websockets.connect(f"ws://{self.host}/", open_timeout=TIMEOUT, max_size=None, **options)

    def open_socket(self):
        return self.enterContext(socket.create_connection(("127.0.0.1", self.demo.port), TIMEOUT))

    def request(self, method="GET", path="/", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.demo.port, timeout=TIMEOUT)
        self.addCleanup(connection.close)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def upgraded_socket(self):
        """A WebSocket whose frames the test writes and reads itself."""
        raw = self.open_socket()
        raw.sendall(f"GET / HTTP/1.1\r\nHost: {self.host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode())
        self.assertIn(b" 101 ", raw.recv(4096))
        return raw

    async def test_times_are_live(self):
        async with self.connect() as client:
            first = await times_after(client, 0)
            second = await times_after(client, first["frame"])
        self.assertIs(second["ok"], True)
        self.assertGreater(second["transient_bytes"], 0)
        self.assertNotEqual([each["micros"] for each in first["passes"]], [each["micros"] for each in second["passes"]])
        self.assertGreater(len({each["name"] for each in second["passes"]}), 10)
        self.assertLessEqual({each["queue"] for each in second["passes"]}, {"graphics", "compute", "transfer"})
        self.assertGreater(sum(each["micros"] for each in second["passes"]), 0)
        self.assertGreater(sum(each["cpu_micros"] for each in second["passes"]), 0)

    async def test_the_graph_is_a_frame_file_and_its_plan(self):
        async with self.connect() as client:
            times = await times_after(client, 4)
            answer = await ask(client, {"cmd": "graph"})
        self.assertEqual([each["name"] for each in answer["plan"]["passes"]],
                         [each["name"] for each in times["passes"]])
        self.assertEqual(answer["plan"]["transient_bytes"], times["transient_bytes"])
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "frame.json"
        path.write_text(json.dumps(answer["frame"]))
        self.assertEqual(json.loads(run("weft", "plan", path, "--json"))["culled"], answer["plan"]["culled"])

    async def test_a_bad_request_gets_an_error_and_the_client_stays(self):
        async with self.connect() as client:
            for bad in ["", "{", "[]", "null", '{"cmd": 1}', "[" * MOST_BYTES, b"\xff\0", {"cmd": '"\n</x>'}]:
                answer = await ask(client, bad)
                self.assertIs(answer["ok"], False, bad)
                self.assertIn("profile.passes", answer["error"])
            await times_after(client, 0)
            self.assertTrue((await ask(client, ['{"cmd": ', '"graph"}']))["ok"], "a message may come in fragments")

    async def test_a_long_message_is_refused_before_it_has_arrived(self):
        for message in [" " * (MOST_BYTES + 1), [" " * MOST_BYTES, " "]]:
            async with self.connect() as client:
                with self.assertRaises((websockets.ConnectionClosedError, websockets.InvalidState)):
                    await ask(client, message)
            self.assertEqual(client.close_code, 1009)
        raw = self.upgraded_socket()
        raw.sendall(b"\x81\xff" + (1 << 30).to_bytes(8, "big") + bytes(4))
        self.assertEqual(raw.recv(4), b"\x88\x02" + (1009).to_bytes(2, "big"))

    async def test_foreign_origins_are_refused(self):
        for origin in ["http://example.invalid", "null", "http://127.0.0.1:1", f"http://{self.host}.example.invalid"]:
            with self.assertRaisesRegex(websockets.InvalidHandshake, "403"):
                await self.connect(origin=origin)
            self.assertEqual(self.request(Origin=origin)[0], 403)
        async with self.connect(origin=f"http://{self.host}") as client:
            await times_after(client, 0)

    async def test_foreign_hosts_are_refused(self):
        # Only the header names another host: each connection goes to the demo.
        for name in ["example.invalid", "localhost.example.invalid", "127.0.0.1.example.invalid"]:
            host = f"{name}:{self.demo.port}"
            self.assertEqual(self.request(Host=host)[0], 403)
            with self.assertRaisesRegex(websockets.InvalidHandshake, "403"):
                await websockets.connect(f"ws://{host}/", sock=self.open_socket(), origin=f"http://{host}")
        self.assertEqual(self.request(Host=f"localhost:{self.demo.port}")[0], 200)

    def test_it_listens_on_loopback_only(self):
        rows = [line.split() for name in ["tcp", "tcp6"] if (table := Path("/proc/net") / name).exists()
                for line in table.read_text().splitlines()]
        port = f":{self.demo.port:04X}"
        self.assertEqual([row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"], ["0100007F" + port])

    def test_there_is_one_page(self):
        self.assertIn("<title>Weft</title>", self.request()[1])
        self.assertEqual(self.request(path="/../CMakeLists.txt")[0], 404)
        self.assertEqual(self.request("DELETE")[0], 404)
        raw = self.open_socket()
        raw.sendall(b"no request\r\n\r\n")
        self.assertIn(b" 400 ", raw.recv(4096))

    async def test_clients_are_bounded_and_their_places_come_free(self):
        async def admitted():
            while True:
                try:
                    return await self.connect()
                except websockets.InvalidHandshake:
                    await asyncio.sleep(0.05)
        clients = [await asyncio.wait_for(admitted(), TIMEOUT) for _ in range(MOST_CLIENTS)]
        with self.assertRaisesRegex(websockets.InvalidHandshake, "503"):
            await self.connect()
        self.assertEqual(self.request()[0], 200)
        await clients.pop().close()
        clients.append(await asyncio.wait_for(admitted(), TIMEOUT))
        await times_after(clients[-1], 0)
        for client in clients:
            await client.close()

    async def test_a_client_that_never_reads_holds_nothing_up(self):
        async with self.connect() as client:
            frame = (await times_after(client, 0))["frame"]
            # Far more answers than the sockets' buffers hold.
            request = b'{"cmd": "graph"}'
            stalled = self.upgraded_socket()
            stalled.sendall((bytes([0x81, 0x80 | len(request)]) + bytes(4) + request) * 2000)
            await times_after(client, frame + 10)
        self.assertIsNone(self.demo.process.poll())


if __name__ == "__main__":
    unittest.main()
