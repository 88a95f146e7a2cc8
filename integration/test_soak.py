"""The short form of benchmarks/soak.py."""

from benchmarks import soak
from harness import Server, wait_until

HELD = ["skep_sessions", "skep_operations", "skep_memory_reserved_bytes", "process_open_fds"]


def test_many_sessions_and_abandoned_work_leave_nothing_behind(tmp_path):
    with Server(tmp_path, *soak.FLAGS, settings=soak.SETTINGS) as server:
        server.connect().close()
        before = server.metrics()
        sessions = soak.open_sessions(server)
        assert server.metrics()["skep_sessions"] == soak.SESSIONS
        soak.work(server, seconds=2)
        assert sessions[0].rows("SHOW TABLES") == [("facts",)]
        for session in sessions:
            session.connection._transport.close()
        wait_until(lambda: all(server.metrics()[name] <= before[name] for name in HELD), "everything to be let go")
        wait_until(lambda: soak.megabytes(server.data_dir / "scratch", server.data_dir / "staging") == 0, "clearing up")
