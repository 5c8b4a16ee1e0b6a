//! Splits expanded text into a command's words, by the shell's rules for `IFS`.

pub const DEFAULT_SEPARATORS: &str = " \t\n";

pub struct Fields {
    separators: String,
    done: Vec<String>,
    current: Option<String>,
    /// A space ended the last field, so a comma after it ends no empty one.
    ended_by_space: bool,
}

impl Fields {
    pub fn split_at(separators: &str) -> Self {
        let separators = separators.to_owned();
        Self { separators, done: Vec::new(), current: None, ended_by_space: false }
    }

    pub fn push_whole(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    pub fn push_split(&mut self, text: &str) {
        for c in text.chars() {
            if !self.separators.contains(c) {
                self.current.get_or_insert_default().push(c);
            } else if c.is_whitespace() {
                self.ended_by_space |= self.current.is_some();
                self.end_field();
            } else {
                if self.current.is_some() || !self.ended_by_space {
                    self.done.push(self.current.take().unwrap_or_default());
                }
                self.ended_by_space = false;
            }
        }
    }

    pub fn end_field(&mut self) {
        self.done.extend(self.current.take());
    }

    pub fn finish(mut self) -> Vec<String> {
        self.end_field();
        self.done
    }
}
