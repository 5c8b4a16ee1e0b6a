//! libyaml's events, one at a time. Serde's readers hold all of a document's events before they
//! hand over the first, so no limit could stop them early.

use std::ffi::{CStr, c_char};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as libyaml;

/// What is wrong with a document, and on which line, from 1.
#[derive(Debug)]
pub struct Fault {
    pub problem: String,
    pub line: usize,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at line {}", self.problem, self.line)
    }
}

impl std::error::Error for Fault {}

pub enum Event {
    Scalar {
        text: String,
        is_quoted: bool,
    },
    Alias(String),
    ListStart,
    MappingStart,
    /// Of a list or a mapping.
    End,
    StreamEnd,
}

pub struct Located {
    pub event: Event,
    pub anchor: Option<String>,
    pub line: usize,
}

pub struct Events<'a> {
    /// A raw pointer, because the parser points at itself.
    parser: *mut libyaml::yaml_parser_t,
    text: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    pub fn of(text: &'a str) -> Self {
        let parser: *mut libyaml::yaml_parser_t =
            Box::into_raw(Box::<libyaml::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: the first call initialises the allocation, and `text` outlives the parser.
        unsafe {
            assert!(libyaml::yaml_parser_initialize(parser).ok);
            libyaml::yaml_parser_set_encoding(parser, libyaml::YAML_UTF8_ENCODING);
            libyaml::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, text: PhantomData }
    }

    /// The starts and ends of documents are passed over, since each holds exactly one value.
    pub fn next(&mut self) -> Result<Located, Fault> {
        loop {
            let mut event = MaybeUninit::<libyaml::yaml_event_t>::uninit();
            // SAFETY: the parser is initialised, and so is the event once the call has succeeded.
            // Its text is copied before it is deleted.
            let located = unsafe {
                if !libyaml::yaml_parser_parse(self.parser, event.as_mut_ptr()).ok {
                    return Err(self.fault());
                }
                let located = convert(event.assume_init_ref());
                libyaml::yaml_event_delete(event.as_mut_ptr());
                located
            };
            if let Some(located) = located {
                return Ok(located);
            }
        }
    }

    fn fault(&self) -> Fault {
        // SAFETY: the parser is initialised, and its messages are static C strings or null.
        let (parser, problem, context) = unsafe {
            let parser = &*self.parser;
            (parser, copied(parser.problem.cast()), copied(parser.context.cast()))
        };
        let mut problem = problem.unwrap_or_default();
        if let Some(context) = context {
            problem += &format!(" ({context} from line {})", parser.context_mark.line + 1);
        }
        Fault { problem, line: parser.problem_mark.line as usize + 1 }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: the parser came from a box in `of`, and nothing else frees it.
        unsafe {
            libyaml::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<libyaml::yaml_parser_t>>()));
        }
    }
}

/// A tag other than `!!str`, such as `!rrperfMachineSpecs`, is dropped.
///
/// # Safety
/// The event is one that the parser gave, and is not yet deleted.
unsafe fn convert(raw: &libyaml::yaml_event_t) -> Option<Located> {
    // SAFETY: the event's type says which member of the union is set.
    let (event, anchor) = unsafe {
        match raw.type_ {
            libyaml::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let is_quoted = scalar.style != libyaml::YAML_PLAIN_SCALAR_STYLE
                    || copied(scalar.tag.cast()).is_some_and(|tag| tag == "tag:yaml.org,2002:str");
                let text = String::from_utf8_lossy(bytes).into_owned();
                (Event::Scalar { text, is_quoted }, copied(scalar.anchor.cast()))
            }
            libyaml::YAML_ALIAS_EVENT => {
                (Event::Alias(copied(raw.data.alias.anchor.cast()).unwrap_or_default()), None)
            }
            libyaml::YAML_SEQUENCE_START_EVENT => {
                (Event::ListStart, copied(raw.data.sequence_start.anchor.cast()))
            }
            libyaml::YAML_MAPPING_START_EVENT => {
                (Event::MappingStart, copied(raw.data.mapping_start.anchor.cast()))
            }
            libyaml::YAML_SEQUENCE_END_EVENT | libyaml::YAML_MAPPING_END_EVENT => {
                (Event::End, None)
            }
            libyaml::YAML_STREAM_END_EVENT | libyaml::YAML_NO_EVENT => (Event::StreamEnd, None),
            _ => return None,
        }
    };
    Some(Located { event, anchor, line: raw.start_mark.line as usize + 1 })
}

/// # Safety
/// The pointer is null, or points at a C string.
unsafe fn copied(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
