//! HTTP on loopback: enough for git's own backend, and for a stand-in API.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Stdio,
    thread,
};

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::support::Project;

pub const READ_TOKEN: &str = "read-secret-token";
pub const WRITE_TOKEN: &str = "write-secret-token";

pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let headers: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        let [method, path] = [0, 1].map(|word| headers[0].split(' ').nth(word).unwrap().to_string());
        let mut request = Self { method, path, headers, body: Vec::new() };
        reader.take(request.header("Content-Length").parse().unwrap_or(0)).read_to_end(&mut request.body).unwrap();
        request
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }
}

pub fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// `answer` returns all that follows the HTTP version. Each request has a thread, since one may wait for another.
pub fn serve(listener: TcpListener, answer: impl Fn(Request) -> Vec<u8> + Clone + Send + 'static) {
    thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, answer) = (stream.unwrap(), answer.clone());
            thread::spawn(move || {
                let reply = answer(Request::read(&stream));
                stream.write_all(&[b"HTTP/1.0 ", reply.as_slice()].concat()).unwrap();
            });
        }
    });
}

/// The project's bare remote, as the private repository `example/shop`.
pub fn git(project: &Project, request: &Request) -> Vec<u8> {
    let credentials = STANDARD.decode(request.header("Authorization").trim_start_matches("Basic ")).unwrap();
    let has = |token: &str| credentials.ends_with(format!(":{token}").as_bytes());
    if !has(WRITE_TOKEN) && (!has(READ_TOKEN) || request.path.contains("receive-pack")) {
        return "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n".into();
    }
    let path = request.path.strip_prefix("/example/shop.git").unwrap();
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut backend = project.program("git", "http-backend");
    backend.env("GIT_PROJECT_ROOT", project.outside("origin.git")).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "ci"),
        ("REQUEST_METHOD", &request.method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", request.header("Content-Type")),
        ("HTTP_CONTENT_ENCODING", request.header("Content-Encoding")),
        ("GIT_PROTOCOL", request.header("Git-Protocol")),
    ]);
    let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&request.body).unwrap();
    [b"200 OK\r\n", child.wait_with_output().unwrap().stdout.as_slice()].concat()
}
