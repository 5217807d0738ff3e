"""Suites run side by side, and a server takes seconds to start: its port must stay its own."""
import contextlib
import socket

import pytest

from support.servers import Mock, reserve_port


def any_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_server_that_takes_any_port_never_gets_a_reserved_one():
    reserved = {reserve_port() for _ in range(50)}
    assert len(reserved) == 50
    assert not reserved & {any_port() for _ in range(5000)}


def test_nor_that_of_a_mock_that_is_stopped(tmp_path):
    with contextlib.ExitStack() as stack:
        mocks = [stack.enter_context(Mock(tmp_path)) for _ in range(20)]
        for mock in mocks:
            mock.stop()
        assert not {mock.port for mock in mocks} & {any_port() for _ in range(5000)}


def test_it_is_closed_until_its_own_server_listens():
    address = ("127.0.0.1", reserve_port())
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
    with socket.create_server(address), socket.create_connection(address) as link:
        assert link.getpeername() == address
