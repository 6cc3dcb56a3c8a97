//! The loop that waits for the editor, the linter and the disk.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crossbeam_channel::{at, never, select_biased};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as Notice};
use lsp_types::request::{CodeActionRequest, Request as _, Shutdown};
use lsp_types::{LogMessageParams, MessageType};
use rayon::ThreadPool;

use super::board::Board;
use super::documents::Documents;
use super::linter::{self, Linted, Linter};
use super::requests::{self, Context};
use super::target::Target;
use crate::cli::LintArguments;
use crate::failure::Failure;
use crate::watch::Watcher;

pub struct Server {
    connection: Connection,
    arguments: LintArguments,
    documents: Documents,
    /// Each with the first open document that it is linted for.
    targets: Vec<(Target, PathBuf)>,
    board: Board,
    linter: Linter,
    /// The file of a large chart that was just edited.
    glance: Option<(Target, PathBuf)>,
    /// Requests have threads of their own, so that they never wait for exploring.
    pool: ThreadPool,
    /// The requests for code actions that wait for the findings of the latest edit.
    waiting: Vec<Request>,
    watcher: Option<Watcher>,
    is_watcher_behind: bool,
    is_shut_down: bool,
}

impl Server {
    pub fn new(
        connection: Connection,
        pool: ThreadPool,
        arguments: LintArguments,
    ) -> Result<Self, Failure> {
        let mut server = Self {
            connection,
            arguments,
            documents: Documents::new(),
            targets: Vec::new(),
            board: Board::default(),
            linter: Linter::new()?,
            glance: None,
            pool,
            waiting: Vec::new(),
            watcher: None,
            is_watcher_behind: false,
            is_shut_down: false,
        };
        server.watcher = Watcher::new().inspect_err(|error| server.cannot_watch(error)).ok();
        Ok(server)
    }

    /// Says whether the editor asked for a shutdown before it left.
    pub fn run(mut self) -> bool {
        loop {
            let start = self.glance.is_some().then(Instant::now).or(self.linter.next_start());
            let start = start.map_or_else(never, at);
            let changes = self.watcher.as_ref().map_or_else(never, |it| it.events.clone());
            select_biased! {
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Notification(it)) if it.method != notice::Exit::METHOD => self.on_notification(it),
                    Ok(Message::Request(request)) => self.on_request(request),
                    Ok(Message::Response(_)) => {}
                    Ok(Message::Notification(_)) | Err(_) => break,
                },
                recv(self.linter.results) -> linted => linted.into_iter().for_each(|it| self.on_linted(&it)),
                recv(changes) -> event => match event {
                    Ok(event) => self.on_disk_change(event),
                    Err(_) => self.watcher = None,
                },
                recv(start) -> _ => self.start_work(),
            }
        }
        self.linter.restart(None, &[]);
        self.is_shut_down
    }

    /// If the editor has gone, the loop learns of that from its side of the connection.
    fn send(&self, message: impl Into<Message>) {
        drop(self.connection.sender.send(message.into()));
    }

    fn notify<N: Notice>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    fn log(&self, message: String) {
        self.notify::<notice::LogMessage>(LogMessageParams { typ: MessageType::WARNING, message });
    }

    fn cannot_watch(&self, error: &notify::Error) {
        self.log(format!("changes on disk show only after the next edit or save: {error}"));
    }

    fn on_request(&mut self, request: Request) {
        if request.method == CodeActionRequest::METHOD
            && self.board.is_behind()
            && !self.is_shut_down
        {
            return self.waiting.push(request);
        } else if request.method == Shutdown::METHOD {
            self.answer_waiting();
        }
        self.answer(request);
    }

    fn answer_waiting(&mut self) {
        std::mem::take(&mut self.waiting).into_iter().for_each(|request| self.answer(request));
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        if self.is_shut_down {
            return self.send(Response::new_err(
                id,
                ErrorCode::InvalidRequest as i32,
                "the server is shut down".into(),
            ));
        } else if method == Shutdown::METHOD {
            (self.is_shut_down, self.glance) = (true, None);
            self.linter.restart(None, &[]);
            return self.send(Response::new_ok(id, ()));
        }
        let Self { documents, arguments, board, .. } = &*self;
        let context = Context { documents, arguments, board };
        self.send(match self.pool.install(|| requests::answer(&context, &method, params)) {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, error.code() as i32, error.to_string()),
        });
    }

    fn on_notification(&mut self, Notification { method, params }: Notification) {
        if !self.is_shut_down
            && let Err(error) = self.apply(&method, params)
        {
            self.log(format!("`{method}` is ignored: {error}"));
        }
    }

    fn apply(&mut self, method: &str, params: serde_json::Value) -> serde_json::Result<()> {
        fn read<N: Notice>(params: serde_json::Value) -> serde_json::Result<N::Params> {
            serde_json::from_value(params)
        }
        let changed = match method {
            notice::DidOpenTextDocument::METHOD => {
                let document = read::<notice::DidOpenTextDocument>(params)?.text_document;
                self.is_watcher_behind = true;
                self.documents.open(document.uri, document.version, document.text)
            }
            notice::DidChangeTextDocument::METHOD => {
                let params = read::<notice::DidChangeTextDocument>(params)?;
                self.documents.change(
                    &params.text_document.uri,
                    params.text_document.version,
                    params.content_changes,
                )
            }
            notice::DidCloseTextDocument::METHOD => {
                self.is_watcher_behind = true;
                self.documents
                    .close(&read::<notice::DidCloseTextDocument>(params)?.text_document.uri)
            }
            notice::DidSaveTextDocument::METHOD | notice::DidChangeWatchedFiles::METHOD => {
                self.is_watcher_behind = true;
                self.lint_again(None);
                None
            }
            _ => None,
        };
        changed.iter().for_each(|path| self.lint_again(Some(path)));
        Ok(())
    }

    fn on_disk_change(&mut self, event: notify::Event) {
        if !self.is_shut_down
            && self.watcher.as_ref().is_some_and(|it| it.changed(event).next().is_some())
        {
            self.is_watcher_behind = true;
            self.lint_again(None);
        }
    }

    /// `edited` is a document that was opened, changed or closed.
    fn lint_again(&mut self, edited: Option<&Path>) {
        let (mut targets, mut first) = (Vec::<(Target, PathBuf)>::new(), None);
        for document in self.documents.all().filter(|it| !self.documents.is_copy(&it.path)) {
            let target = Target::of(&document.path, &self.documents.files, &self.arguments);
            if edited == Some(&document.path) {
                first.clone_from(&target);
            }
            let new = target.filter(|target| targets.iter().all(|(known, _)| known != target));
            targets.extend(new.map(|target| (target, document.path.clone())));
        }
        let wanted: Vec<Target> = targets.iter().map(|(target, _)| target.clone()).collect();
        let has_lost_one = self.targets.iter().any(|(target, _)| !wanted.contains(target));
        self.targets = targets;
        self.linter.restart(first.as_ref(), &wanted);
        if let (Some(path), Some(target)) = (edited, &first) {
            self.board.expect(path, target);
            self.glance = self.linter.is_large(target).then(|| (target.clone(), path.to_owned()));
        }
        self.glance.take_if(|(target, _)| !wanted.contains(target));
        if has_lost_one {
            self.documents.forget_parsed();
            self.is_watcher_behind = true;
            self.board.keep_only(&wanted);
            self.publish(None);
        }
    }

    fn start_work(&mut self) {
        let (files, arguments) = (&self.documents.files, &self.arguments);
        let Some((target, path)) = self.glance.take() else {
            return self.linter.start(files, arguments);
        };
        if let Ok(report) = self.pool.install(|| linter::glance(&target, &path, files, arguments)) {
            self.board.post_glance(&target, &report, &path, &self.documents);
            self.publish(Some(&target));
        }
        self.linter.start_pause();
    }

    fn on_linted(&mut self, linted: &Linted) {
        let Some(task) = self.linter.finish(linted) else { return };
        // Whoever reads the findings may change a file at once.
        if std::mem::take(&mut self.is_watcher_behind)
            && let Some(watcher) = &mut self.watcher
        {
            let paths = self.targets.iter().map(|(target, _)| target.path());
            let following = watcher.follow(paths, &self.documents.files);
            following.unwrap_or_else(|error| self.cannot_watch(&error));
            // The tasks that are left may read further files.
            self.is_watcher_behind = self.linter.has_other_than(&task.target);
        }
        if let Some((_, home)) = self.targets.iter().find(|(target, _)| *target == task.target) {
            self.board.post(&task, linted, home, &self.documents);
        }
        self.publish(Some(&task.target));
    }

    fn publish(&mut self, answered: Option<&Target>) {
        for news in self.board.news(answered, &self.documents) {
            self.notify::<notice::PublishDiagnostics>(news);
        }
        if !self.board.is_behind() {
            self.answer_waiting();
        }
    }
}
