//! The model definition, `mdef`: which senones each phone uses in each context.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::speech::mixtures::MAX_SENONES;
use dunnock_core::speech::phones::MAX_PHONES;

use super::binary::{Bytes, parse_file, starts_with};
use crate::io::TextReader;
use crate::speech::acoustic::{Hmm, PhoneSet, Position, Triphone};

/// In the order of their numbers in the binary form.
const POSITIONS: [(&str, Position); 4] =
    [("i", Position::Inside), ("b", Position::First), ("e", Position::Last), ("s", Position::Only)];

pub fn read(path: &Path) -> Result<PhoneSet> {
    let is_binary = starts_with(path, b"BMDF")? || starts_with(path, b"FDMB")?;
    let phones = if is_binary { parse_file(path, read_binary)? } else { read_text(path)? };
    check(phones).with_context(|| path.display().to_string())
}

fn check(mut phones: PhoneSet) -> Result<PhoneSet> {
    let silence = phones.names.iter().position(|name| name.eq_ignore_ascii_case("SIL"));
    phones.silence = silence.context("there is no phone SIL")? as u8;
    let states = phones.hmms.first().context("there are no HMMs")?.senones.len();
    ensure!(matches!(states, 3 | 5), "phones of {states} states are not supported, only of 3 or 5");
    ensure!(phones.senones <= MAX_SENONES, "{} senones are past the limit of {MAX_SENONES}", phones.senones);
    for hmm in &phones.hmms {
        ensure!(hmm.senones.len() == states, "the phones differ in their numbers of states");
        ensure!(
            hmm.senones.iter().all(|&senone| usize::from(senone) < phones.senones),
            "a senone is out of range"
        );
    }
    Ok(phones)
}

fn add_name(phones: &mut PhoneSet, name: &str) -> Result<()> {
    ensure!(phones.names.len() < MAX_PHONES, "there are more than {MAX_PHONES} phones");
    ensure!(phones.names.id(name).is_none(), "the phone {name} is defined twice");
    phones.names.add(name);
    Ok(())
}

fn read_binary(bytes: &mut Bytes) -> Result<PhoneSet> {
    bytes.swapped = bytes.take(4)? == b"FDMB";
    let [version, description] = bytes.counts()?;
    ensure!(version <= 1, "version {version} is not supported");
    bytes.take(description)?;
    let [bases, count, states, _, senones, _, _, _, tree_nodes, _] = bytes.counts()?;
    ensure!(states > 0, "the phones differ in their numbers of states");
    ensure!(count >= bases, "there are fewer HMMs than phones");
    let mut phones = PhoneSet { senones, ..PhoneSet::default() };
    let before = bytes.rest.len();
    for _ in 0..bases {
        add_name(&mut phones, str::from_utf8(bytes.until(0)?)?)?;
    }
    bytes.take((before - bytes.rest.len()).wrapping_neg() % 4 + tree_nodes * 8)?;
    let mut entries = Bytes { rest: bytes.take(count * 12)?, swapped: bytes.swapped };
    let sequences: Vec<u16> = (0..bytes.count()?).map(|_| bytes.u16()).collect::<Result<_>>()?;
    for index in 0..count {
        let [sequence, transitions] = entries.counts()?;
        let senones =
            sequences.chunks_exact(states).nth(sequence).context("a senone sequence is out of range")?;
        phones.hmms.push(Hmm { senones: senones.to_vec(), transitions: transitions.try_into()? });
        let [kind, base, left, right] = entries.take(4)?.try_into()?;
        if index < bases {
            phones.is_filler.push(kind != 0);
        } else {
            ensure!(kind < 4 && usize::from(base.max(left).max(right)) < bases, "a triphone is damaged");
            let position = POSITIONS[usize::from(kind)].1;
            phones.triphones.insert(Triphone { position, base, left, right }, index as u32);
        }
    }
    Ok(phones)
}

fn read_text(path: &Path) -> Result<PhoneSet> {
    let mut reader = TextReader::open(path)?;
    let (mut phones, mut announced) = (PhoneSet::default(), 0usize);
    while reader.advance()? {
        let fields: Vec<&str> = reader.line().split_whitespace().collect();
        let mut parse = || -> Result<()> {
            match fields[..] {
                [] | ["0.3"] => {}
                [first, ..] if first.starts_with('#') => {}
                [count, "n_base" | "n_tri"] => announced += count.parse::<u32>()? as usize,
                [count, "n_tied_state"] => phones.senones = count.parse()?,
                [_, "n_state_map" | "n_tied_ci_state" | "n_tied_tmat"] => {}
                _ => add_line(&mut phones, &fields)?,
            }
            Ok(())
        };
        parse().map_err(|error| reader.error(error))?;
    }
    if phones.hmms.len() != announced {
        return Err(
            reader.error(format!("{announced} phones are announced, but {} follow", phones.hmms.len()))
        );
    }
    Ok(phones)
}

fn add_line(phones: &mut PhoneSet, fields: &[&str]) -> Result<()> {
    let [base, left, right, position, attribute, transitions, ref senones @ .., "N"] = *fields else {
        bail!("expected: base left right position attribute matrix senones... N");
    };
    if position == "-" {
        ensure!(phones.triphones.is_empty(), "a base phone follows a triphone");
        add_name(phones, base)?;
        phones.is_filler.push(attribute == "filler");
    } else {
        let id =
            |name| phones.names.id(name).map(|id| id as u8).with_context(|| format!("unknown phone {name}"));
        let position = POSITIONS.iter().find(|known| known.0 == position).context("unknown word position")?.1;
        let triphone = Triphone { position, base: id(base)?, left: id(left)?, right: id(right)? };
        phones.triphones.insert(triphone, phones.hmms.len() as u32);
    }
    let senones = senones.iter().map(|senone| senone.parse()).collect::<Result<_, _>>()?;
    phones.hmms.push(Hmm { senones, transitions: transitions.parse()? });
    Ok(())
}

/// The text form.
pub fn to_text(phones: &PhoneSet, matrices: usize) -> String {
    let (bases, states) = (phones.names.len(), phones.hmms[0].senones.len());
    let mut triphones: Vec<(&Triphone, &u32)> = phones.triphones.iter().collect();
    triphones.sort_unstable_by_key(|(phone, _)| (phone.base, phone.left, phone.right, phone.position));
    let counts = [
        (bases, "n_base"),
        (triphones.len(), "n_tri"),
        ((bases + triphones.len()) * (states + 1), "n_state_map"),
        (phones.senones, "n_tied_state"),
        (bases * states, "n_tied_ci_state"),
        (matrices, "n_tied_tmat"),
    ];
    let name = |phone: u8| phones.names.word(phone.into());
    let line = |base: u8, context: String, hmm: &Hmm| {
        let attribute = if phones.is_filler[usize::from(base)] { "filler" } else { "n/a" };
        let senones: Vec<String> = hmm.senones.iter().map(u16::to_string).collect();
        format!("{} {context} {attribute} {} {} N\n", name(base), hmm.transitions, senones.join(" "))
    };
    let mut text = String::from("0.3\n");
    text.extend(counts.map(|(count, name)| format!("{count} {name}\n")));
    text.extend((0..bases as u8).zip(&phones.hmms).map(|(base, hmm)| line(base, "- - -".into(), hmm)));
    for (phone, &hmm) in triphones {
        let position = POSITIONS.iter().find(|known| known.1 == phone.position).map_or("", |known| known.0);
        let context = format!("{} {} {position}", name(phone.left), name(phone.right));
        text += &line(phone.base, context, &phones.hmms[hmm as usize]);
    }
    text
}
