//! A client of the language server. In its text, `^` marks the cursor.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value as Json, json};
use url::Url;

use crate::project::Project;

/// Only so that a server that hangs ends the test.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor<'p> {
    project: &'p Project,
    server: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    count: i32,
    texts: BTreeMap<String, String>,
    /// The last that the server said of each file since it changed.
    diagnostics: BTreeMap<String, Vec<Json>>,
}

fn position(before: &str) -> Json {
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

fn offset(text: &str, wanted: &Json) -> usize {
    let mut offsets = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
    offsets.find(|&at| position(&text[..at]) == *wanted).unwrap()
}

impl<'p> Editor<'p> {
    pub fn new(project: &'p Project) -> Self {
        let mut server =
            project.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while Message::read(&mut output).unwrap().is_some_and(|it| sender.send(it).is_ok()) {}
        });
        let (texts, diagnostics) = Default::default();
        let mut editor = Self { project, server, input, messages, count: 0, texts, diagnostics };
        editor.ask("initialize", json!({"capabilities": {}})).unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn document(&self, name: &str) -> Json {
        json!({"uri": Url::from_file_path(self.project.path(name)).unwrap().as_str(), "version": self.count})
    }

    fn name_of(&self, uri: &str) -> String {
        let path = Url::parse(uri).unwrap().to_file_path().unwrap();
        path.strip_prefix(self.project.path(""))
            .unwrap_or(&path)
            .to_str()
            .unwrap()
            .replace('\\', "/")
    }

    pub fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| self.project.read(name))
    }

    pub fn tell(&mut self, method: &str, params: Json) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|it| panic!("{it}: {:#?}", self.diagnostics));
        if let Message::Notification(Notification { params, .. }) = &message
            && let Some(diagnostics) = params["diagnostics"].as_array()
        {
            self.diagnostics
                .insert(self.name_of(params["uri"].as_str().unwrap()), diagnostics.clone());
        }
        message
    }

    pub fn ask(&mut self, method: &str, params: Json) -> Result<Json, ResponseError> {
        self.count += 1;
        Message::from(Request::new(self.count.into(), method.into(), params))
            .write(&mut self.input)
            .unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// Gives a file this text, without saving it.
    pub fn write(&mut self, name: &str, text: &str) -> &mut Self {
        let mut document = self.document(name);
        if self.texts.insert(name.into(), text.into()).is_some() {
            self.tell(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [{"text": text}]}),
            );
        } else {
            (document["text"], document["languageId"]) = (text.into(), "helm".into());
            self.tell("textDocument/didOpen", json!({"textDocument": document}));
        }
        self
    }

    pub fn open(&mut self, name: &str) -> &mut Self {
        self.write(name, &self.text(name))
    }

    /// Sends only the part that changes.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) -> &mut Self {
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range =
            json!({"start": position(&text[..start]), "end": position(&text[..start + old.len()])});
        self.texts.insert(name.into(), text.replacen(old, new, 1));
        let change = json!({"textDocument": self.document(name), "contentChanges": [{"range": range, "text": new}]});
        self.tell("textDocument/didChange", change);
        self
    }

    /// Waits until a file's findings are these, each as `rule: the text that it marks`.
    pub fn shows(&mut self, name: &str, wanted: &[&str]) -> Vec<Json> {
        loop {
            let rules = self
                .diagnostics
                .get(name)
                .map(|it| it.iter().map(|it| it["code"].as_str().unwrap_or("failure")));
            if rules.is_some_and(|rules| {
                rules.eq(wanted.iter().map(|it| it.split(':').next().unwrap()))
            }) {
                break;
            }
            self.receive();
        }
        let (found, text) = (self.diagnostics.remove(name).unwrap(), self.text(name));
        for (diagnostic, (_, marked)) in
            found.iter().zip(wanted).filter_map(|(it, own)| Some((it, own.split_once(": ")?)))
        {
            let [start, end] = ["start", "end"].map(|end| offset(&text, &diagnostic["range"][end]));
            assert_eq!(&text[start..end], marked);
        }
        found
    }

    /// Asks at the place where a file has `marked`.
    pub fn at(
        &mut self,
        method: &str,
        name: &str,
        marked: &str,
        mut params: Json,
    ) -> Result<Json, ResponseError> {
        let text = self.text(name);
        let cursor = text.find(&marked.replace('^', "")).expect(marked) + marked.find('^').unwrap();
        let at = position(&text[..cursor]);
        (params["textDocument"], params["range"]) =
            (self.document(name), json!({"start": at, "end": at}));
        params["position"] = at;
        self.ask(&format!("textDocument/{method}"), params)
    }

    /// Each as `file:line:text`.
    pub fn places(&mut self, method: &str, name: &str, marked: &str) -> Vec<String> {
        let found = self
            .at(method, name, marked, json!({"context": {"includeDeclaration": false}}))
            .unwrap();
        let describe = |it: &Json| {
            let (name, range) = (self.name_of(it["uri"].as_str().unwrap()), &it["range"]);
            let text = self.text(&name);
            let marked = &text[offset(&text, &range["start"])..offset(&text, &range["end"])];
            format!("{name}:{}:{marked}", range["start"]["line"].as_u64().unwrap() + 1)
        };
        found.as_array().into_iter().flatten().map(describe).collect()
    }

    pub fn hover(&mut self, name: &str, marked: &str) -> String {
        self.at("hover", name, marked, json!({})).unwrap()["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// What is offered in a file that is given this text.
    pub fn offers(&mut self, name: &str, marked: &str) -> Vec<String> {
        let items = self
            .write(name, &marked.replace('^', ""))
            .at("completion", name, marked, json!({}))
            .unwrap();
        items.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().into()).collect()
    }

    /// Gives the names of the files that it changes.
    pub fn apply(&mut self, edit: &Json) -> Vec<String> {
        let mut names = Vec::new();
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name_of(uri);
            let mut text = self.text(&name);
            for edit in edits.as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|end| offset(&text, &edit["range"][end]));
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.write(&name, &text);
            names.push(name);
        }
        names.sort();
        names
    }

    /// Applies the code action whose title has these words.
    pub fn act(&mut self, name: &str, marked: &str, words: &str) -> &mut Self {
        let actions =
            self.at("codeAction", name, marked, json!({"context": {"diagnostics": []}})).unwrap();
        let action = actions
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"].as_str().unwrap().contains(words));
        self.apply(&action.unwrap_or_else(|| panic!("no `{words}` in {actions:#}"))["edit"]);
        self
    }

    pub fn exit(mut self) -> Option<i32> {
        self.tell("exit", Json::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        drop(self.server.kill().and_then(|()| self.server.wait()));
    }
}
