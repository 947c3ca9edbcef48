"""A relay on loopback, between dimkit and the tests' own server, that breaks a connection."""

import contextlib
import select
import socket
import threading


class Relay:
    """Numbers the clients' messages, and ends the connection at the one numbered `cut_at`.

    With `delivers`, the server gets that message, and only its answer is lost.
    """

    def __init__(self, server_port):
        self.server_port = server_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.arm(0)
        threading.Thread(target=self.accept, daemon=True).start()

    def arm(self, cut_at, delivers=False):
        self.cut_at, self.delivers, self.messages, self.cut = cut_at, delivers, [], None

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                threading.Thread(target=self.carry, args=(client,), daemon=True).start()

    def carry(self, client):
        address = ("127.0.0.1", self.server_port)
        with contextlib.suppress(OSError), client, socket.create_connection(address) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, server], [], [])[0][0]
                if not (message := sender.recv(1 << 20)):
                    return
                if sender is client:
                    self.messages.append(message[:64])
                if sender is client and len(self.messages) == self.cut_at:
                    self.cut = message
                    if self.delivers:
                        server.sendall(message)
                        select.select([server], [], [], 0.2)
                    return
                (server if sender is client else client).sendall(message)
