//! The machine code of each kernel in a code object.

use std::collections::HashMap;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::digest::Digest;

const COMPRESSED: &[u8] = b"CCOB";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const MOST_BYTES: u64 = 4 << 30;
const DESCRIPTOR_BYTES: u64 = 64;
/// The part of a kernel's descriptor that only says where its code lies.
const ENTRY_OFFSET: std::ops::Range<usize> = 16..24;

/// By the kernel's name. Where a kernel lies in the file makes no difference.
pub fn kernels_in(file: &[u8]) -> Result<HashMap<String, Digest>> {
    let unpacked = if file.starts_with(COMPRESSED) { Some(decompressed(file)?) } else { None };
    let mut kernels = HashMap::new();
    for elf in elf_files(unpacked.as_deref().unwrap_or(file))? {
        add_kernels(elf, &mut kernels)?;
    }
    Ok(kernels)
}

fn number(bytes: &[u8], at: usize, width: usize) -> Result<u64> {
    let mut padded = [0; 8];
    padded[..width].copy_from_slice(part(bytes, at as u64, width as u64)?);
    Ok(u64::from_le_bytes(padded))
}

fn part(bytes: &[u8], at: u64, length: u64) -> Result<&[u8]> {
    bytes.get(at as usize..at.saturating_add(length) as usize).context("it is cut short")
}

fn decompressed(file: &[u8]) -> Result<Vec<u8>> {
    let (whole, size, header) = match number(file, 4, 2)? {
        1 => (file.len() as u64, number(file, 8, 4)?, 20),
        2 => (number(file, 8, 4)?, number(file, 12, 4)?, 24),
        3 => (number(file, 8, 8)?, number(file, 16, 8)?, 32),
        version => bail!("its compression has the unknown version {version}"),
    };
    ensure!(whole == file.len() as u64 && size <= MOST_BYTES, "its sizes do not add up");
    let packed = file.get(header..).context("it is cut short")?;
    let mut bytes = Vec::with_capacity(size as usize);
    if number(file, 6, 2)? == 0 {
        flate2::read::ZlibDecoder::new(packed).take(size).read_to_end(&mut bytes)?;
    } else {
        let decoded = ruzstd::decoding::FrameDecoder::new().decode_all_to_vec(packed, &mut bytes);
        decoded.map_err(|error| anyhow::anyhow!("{error}"))?;
    }
    Ok(bytes)
}

/// A bundle has one for each variant of its GPU, and an empty one for the host.
fn elf_files(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    if !bytes.starts_with(BUNDLE) {
        return Ok(vec![bytes]);
    }
    let mut files = Vec::new();
    let mut at = BUNDLE.len() + 8;
    for _ in 0..number(bytes, BUNDLE.len(), 8)? {
        let file = part(bytes, number(bytes, at, 8)?, number(bytes, at + 8, 8)?)?;
        let target = part(bytes, at as u64 + 24, number(bytes, at + 16, 8)?)?;
        at += 24 + target.len();
        if !file.is_empty() {
            files.push(file);
        }
    }
    Ok(files)
}

fn add_kernels(elf: &[u8], kernels: &mut HashMap<String, Digest>) -> Result<()> {
    let elf = object::File::parse(elf).map_err(|error| anyhow::anyhow!("{error}"))?;
    let mut starts = Vec::new();
    let mut descriptors = HashMap::new();
    for symbol in elf.dynamic_symbols() {
        let (Ok(name), Some(section)) = (symbol.name(), symbol.section_index()) else { continue };
        let section = elf.section_by_index(section).ok().context("a symbol has no section")?;
        let data = section.data().ok().context("a section is cut short")?;
        let offset = symbol.address().wrapping_sub(section.address());
        if let Some(kernel) = name.strip_suffix(".kd") {
            descriptors.insert(kernel, part(data, offset, DESCRIPTOR_BYTES)?);
        } else if symbol.kind() == SymbolKind::Text {
            let rest = data.get(offset as usize..).context("a kernel is outside its section")?;
            starts.push((symbol.address(), name, rest));
        }
    }
    starts.sort_unstable_by_key(|(address, ..)| *address);
    for (place, (address, name, rest)) in starts.iter().enumerate() {
        // The symbols have no sizes, so a kernel ends where the next one begins.
        let next = starts[place..].iter().find(|(later, ..)| later > address);
        let length =
            next.map_or(rest.len(), |(later, ..)| rest.len().min((later - address) as usize));
        let mut descriptor = descriptors.get(name).map_or_else(Vec::new, |bytes| bytes.to_vec());
        if let Some(entry) = descriptor.get_mut(ENTRY_OFFSET) {
            entry.fill(0);
        }
        let code = Digest::of(without_padding(&rest[..length]));
        let whole = Digest::of(format!("{:?} {code} {descriptor:?}", kernels.get(*name)));
        kernels.insert((*name).to_owned(), whole);
    }
    Ok(())
}

/// What follows the last instruction is zeros, `s_nop` or `s_code_end`, as far as the layout needs.
fn without_padding(mut code: &[u8]) -> &[u8] {
    const PADDING: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];
    while let Some((rest, last)) = code.split_last_chunk()
        && PADDING.contains(&u32::from_le_bytes(*last))
    {
        code = rest;
    }
    code
}
