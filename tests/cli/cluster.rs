//! A PostgreSQL server of a test's own, on this machine, with a password and a certificate.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

pub const PASSWORD: &str = "hunter2";
/// PostgreSQL will not run as root.
#[cfg(unix)]
const NOBODY: u32 = 65534;

pub struct Cluster {
    folder: TempDir,
    #[cfg_attr(windows, expect(dead_code))]
    is_root: bool,
    pub port: u16,
}

/// Debian keeps the server's programs off the PATH.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions
        .map(|version| version.path().join("bin"))
        .filter(|bin| bin.join("initdb").exists());
    found.max().unwrap_or_default().join(name)
}

/// If the tests run as root, gives the folder to nobody, and says so.
#[cfg(unix)]
fn hand_over_if_root(folder: &Path) -> bool {
    use std::os::unix::fs::{MetadataExt, chown};
    let is_root = folder.metadata().unwrap().uid() == 0;
    if is_root {
        chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    is_root
}

#[cfg(not(unix))]
fn hand_over_if_root(_: &Path) -> bool {
    false
}

impl Cluster {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let is_root = hand_over_if_root(folder.path());
        let mut cluster = Self { folder, is_root, port: 0 };
        fs::write(cluster.path("password"), PASSWORD).unwrap();
        cluster.run(
            program("initdb"),
            "-D data -U admin --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync",
        );
        let key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        for name in ["authority", "stranger"] {
            cluster.run(
                "openssl".into(),
                &format!("{key} -subj /CN={name} -keyout {name}.key -out {name}.pem"),
            );
        }
        cluster.run("openssl".into(), &format!(
            "{key} -subj /CN=db -keyout data/server.key -out data/server.crt -CA authority.pem -CAkey authority.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        ));
        // Below the ports that the system hands out, so that none is taken while the server restarts.
        let ports = (0..20).map(|_| 10_000 + (getrandom::u32().unwrap() % 20_000) as u16);
        for port in ports.filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()) {
            cluster.port = port;
            if cluster.try_start("") {
                return cluster;
            }
        }
        panic!("{}", fs::read_to_string(cluster.path("log")).unwrap());
    }

    /// Starts PgBouncer with a database named after each of two pool modes, and gives its port.
    pub fn start_pooler(&self) -> (Child, u16) {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let database = |mode| {
            format!(
                "{mode} = host=127.0.0.1 port={} dbname=postgres user=admin password={PASSWORD} pool_mode={mode}",
                self.port
            )
        };
        let own = format!(
            "listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any"
        );
        let settings = format!(
            "[databases]\n{}\n{}\n[pgbouncer]\n{own}\n",
            database("transaction"),
            database("session")
        );
        fs::write(self.path("pooler.ini"), settings).unwrap();
        let pooler = self.command("/usr/sbin/pgbouncer".into(), "-q pooler.ini").spawn().unwrap();
        let is_up = |_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        };
        assert!((0..3000).any(is_up), "PgBouncer does not listen");
        (pooler, port)
    }

    pub fn address(&self) -> String {
        format!("postgres://admin:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Stops it as a crash would.
    pub fn crash(&self) {
        let _ = self.command(program("pg_ctl"), "stop -D data -m immediate").output();
    }

    pub fn restart(&self, options: &str) {
        self.crash();
        assert!(self.try_start(options));
    }

    fn try_start(&self, options: &str) -> bool {
        let options =
            format!("-p {} -h 127.0.0.1 -k {:?} -l {options}", self.port, self.folder.path());
        let mut command = self.command(program("pg_ctl"), "start -D data -l log -o");
        command.arg(options).output().unwrap().status.success()
    }

    pub fn sql(&self, sql: &str) -> String {
        self.run(
            program("psql"),
            &format!("-XAtc {} {}", shlex::try_quote(sql).unwrap(), self.address()),
        )
    }

    pub fn dump(&self) -> String {
        self.run(program("pg_dump"), &self.address())
    }

    fn command(&self, program: PathBuf, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        command.env("HOME", self.folder.path());
        #[cfg(unix)]
        if self.is_root {
            use std::os::unix::process::CommandExt;
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, program: PathBuf, arguments: &str) -> String {
        let output = self.command(program.clone(), arguments).output();
        let output =
            output.unwrap_or_else(|error| panic!("cannot run {program:?}, so install it: {error}"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
    }
}
