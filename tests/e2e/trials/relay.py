"""A relay on loopback, between dimkit and the tests' own server, that breaks a connection."""

import contextlib
import select
import socket
import threading


class Relay:
    """Numbers the clients' messages that `is_counted` picks, and ends the connection at `cut_at`.

    With `delivers`, the server gets that message, and only its answer is lost.
    """

    def __init__(self, server_port, is_counted, cut_at, delivers):
        self.server_port, self.is_counted = server_port, is_counted
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.cut_at, self.delivers, self.count, self.cut = cut_at, delivers, 0, None
        threading.Thread(target=self.accept, daemon=True).start()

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
                counts = sender is client and self.is_counted(message)
                self.count += counts
                if counts and self.count == self.cut_at:
                    self.cut = message
                    if self.delivers:
                        server.sendall(message)
                        select.select([server], [], [], 0.2)
                    return
                (server if sender is client else client).sendall(message)
