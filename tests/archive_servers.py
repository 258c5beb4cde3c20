"""Servers on the loopback address that can be made to fail, and ways to look at an archive."""

import errno
import os
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import FileIO
from pathlib import Path

import numpy as np
from made_up_release import ONE_MONTH, made_up_values
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.filesystems import AbstractedFS
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

USER, PASSWORD = "keeper", "s3cr3t pa@ss"


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def copy_in(folder):
    """A published version, without what the archive adds."""
    return {name: content for name, content in contents(folder).items() if name != "SHA256SUMS"}


def assert_holds(reader, time=ONE_MONTH, seed=0):
    data = reader.read()
    np.testing.assert_array_equal(data["Timestamp"], time)
    for name, values in made_up_values(len(time), seed).items():
        np.testing.assert_array_equal(data[name].values, values, strict=True)
    assert data.attrs.get("time_coverage_end", f"{time[-1]}Z") == f"{time[-1]}Z"
    assert "SIMULATED" in data.attrs["title"]


class Disk:
    """Files that share some free space, and that may spoil what is written."""

    def __init__(self):
        self.free_bytes, self.spoils = float("inf"), False

    def create(self, path):
        disk = self

        class File(FileIO):
            def write(self, block):
                if len(block) > disk.free_bytes:
                    super().write(block[: disk.free_bytes])
                    disk.free_bytes = 0
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                disk.free_bytes -= len(block)
                return super().write(block[::-1] if disk.spoils else block)

        return File(path, "w")


class Ftp:
    """What a test sees of pyftpdlib, and how it makes it fail."""

    def __init__(self):
        self.disk, self.unreadable = Disk(), None
        self.cut_at(None)

    def cut_at(self, step, for_good=False):
        """Obey that command but hang up without a reply, or else obey none from it on."""
        self.commands, self._step, self._for_good = [], step, for_good

    def handler(self, base):
        ftp = self

        class Files(AbstractedFS):
            def chdir(self, path):  # pyftpdlib's own moves the whole process.
                os.scandir(path).close()
                self.cwd = self.fs2ftp(path)

            def open(self, filename, mode):
                if Path(filename).name == ftp.unreadable:
                    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
                return ftp.disk.create(filename) if "w" in mode else super().open(filename, mode)

        class Handler(base):
            abstracted_fs, auth_failed_timeout, use_sendfile = Files, 0.001, False

            def pre_process_command(self, line, command, argument):
                step = len(ftp.commands)
                ftp.commands.append(line)
                if ftp._for_good and step >= ftp._step:
                    return self.close()
                if step == ftp._step:
                    self.respond = lambda *_, **__: None
                super().pre_process_command(line, command, argument)
                return self.close() if step == ftp._step else None

            def ftp_CWD(self, path):
                try:
                    self.fs.chdir(path)
                except OSError:
                    return self.respond("550 No such folder.")
                return self.respond("250 Done.")

        return Handler


@contextmanager
def ftp_server(root, certificate=None):
    """Anonymous users may write too, but not where there is a certificate."""
    ftp = Ftp()
    handler = ftp.handler(TLS_FTPHandler if certificate else FTPHandler)
    handler.authorizer = DummyAuthorizer()
    handler.authorizer.add_user(USER, PASSWORD, str(root), perm="elradfmw")
    if certificate:
        handler.certfile = str(certificate)
        handler.tls_control_required = handler.tls_data_required = True
    else:
        handler.authorizer.add_anonymous(str(root))
        handler.authorizer.user_table["anonymous"]["perm"] = "elradfmw"
    server, done = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop()), threading.Event()
    ftp.url = f"{'ftps' if certificate else 'ftp'}://127.0.0.1:{server.address[1]}"

    def serve():
        while not done.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield ftp
    finally:
        done.set()
        thread.join()


class _FilesOnly(SimpleHTTPRequestHandler):
    """Serves neither listings nor ranges."""

    def list_directory(self, path):
        self.send_error(403)

    def copyfile(self, source, output):
        self.server.fetched.append(self.path)
        content = source.read()
        if self.path.endswith(".nc") and self.server.short_replies:
            self.server.short_replies -= 1
            content = content[:100]
        output.write(content)

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(_FilesOnly, directory=root))
        self.url, self.fetched, self.short_replies = f"http://127.0.0.1:{self.server_port}", [], 0

    def months_fetched(self):
        return set(re.findall(r"_(\d{6})_\d{4}\.nc", " ".join(self.fetched)))


@contextmanager
def web_server(root, tls=None):
    with Web(root) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
