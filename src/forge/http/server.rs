//! An HTTP server on loopback, for tests. It uses nothing of the crate, so the command-line tests can include it too.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Debug, Clone)]
pub struct Response {
    status: u16,
    headers: String,
    body: String,
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: String::new(), body: body.to_string() }
    }

    pub fn header(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

/// It serves until the test process ends.
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    replies: Arc<Mutex<Vec<(u16, String)>>>,
}

impl Server {
    pub fn start(mut answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { address: listener.local_addr().unwrap(), requests: Arc::default(), replies: Arc::default() };
        let (requests, replies) = (Arc::clone(&server.requests), Arc::clone(&server.replies));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read(&stream) else { continue };
                requests.lock().unwrap().push(request.clone());
                let Response { status, headers, body } = answer(&request);
                replies.lock().unwrap().push((status, body.clone()));
                let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}", body.len());
                // A client that refuses the reply hangs up before its end.
                stream.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes()).ok();
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Each request, with the status and the body of its answer.
    #[allow(dead_code, reason = "only the check against the vendors' schemas reads them")]
    pub fn exchanges(&self) -> Vec<(Request, (u16, String))> {
        self.requests().into_iter().zip(self.replies.lock().unwrap().clone()).collect()
    }

    /// All that it has been sent.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let (method, rest) = first.split_once(' ')?;
    let header = |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let headers: BTreeMap<String, String> = lines.filter_map(header).collect();
    let mut body = String::new();
    let length = headers.get("content-length").map_or(Ok(0), |length| length.parse()).ok()?;
    reader.take(length).read_to_string(&mut body).ok()?;
    Some(Request { method: method.into(), target: rest.split(' ').next()?.into(), headers, body })
}
