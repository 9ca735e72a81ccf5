//! Ties the states of phones in context with decision trees.
//!
//! Each state of each phone has a tree, which asks about the neighbours and the place in the word. The sets of phones
//! that it may ask about come from clustering their sounds, so no knowledge of the language is needed.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::counts::Moments;
use super::{MAX_TRAINED_PHONES, STATES};
use crate::speech::acoustic::{Hmm, PhoneSet, Position, Triphone};

/// A tied state has at least this many frames, and a split gains at least this many nats.
const LEAST_FRAMES: f64 = 60.0;
const LEAST_GAIN: f64 = 100.0;
const POSITIONS: [Position; 4] = [Position::First, Position::Inside, Position::Last, Position::Only];

/// Each holds a set, as bits.
#[derive(Clone, Copy)]
enum Question {
    Left(u128),
    Right(u128),
    Place(u8),
}

const _: () = assert!(MAX_TRAINED_PHONES <= u128::BITS as usize);

impl Question {
    fn holds(self, phone: &Triphone) -> bool {
        match self {
            Self::Left(set) => set >> phone.left & 1 != 0,
            Self::Right(set) => set >> phone.right & 1 != 0,
            Self::Place(set) => set >> phone.position as u8 & 1 != 0,
        }
    }
}

/// The log-likelihood of some frames under their own Gaussian, less a constant for each.
fn likelihood(moments: &Moments, floors: &[f64]) -> f64 {
    let volume: f64 = floors.iter().enumerate().map(|(at, &floor)| moments.variance(at).max(floor)).product();
    -0.5 * moments.count * libm::log(volume)
}

fn total<'a>(parts: impl IntoIterator<Item = &'a Moments>, width: usize) -> Moments {
    let mut total = Moments::new(width);
    parts.into_iter().for_each(|part| total.add(part));
    total
}

/// Each phone, and each set that arises when the most alike are merged in turn.
fn clusters(sounds: Vec<Moments>, floors: &[f64]) -> Vec<u128> {
    let evened = |mut moments: Moments| {
        let scale = 1.0 / moments.count.max(1e-9);
        moments
            .sums
            .iter_mut()
            .chain(&mut moments.squares)
            .chain([&mut moments.count])
            .for_each(|sum| *sum *= scale);
        moments
    };
    let mut open: Vec<(u128, Moments)> =
        (0..).zip(sounds).map(|(phone, moments)| (1 << phone, evened(moments))).collect();
    let mut sets: Vec<u128> = open.iter().map(|cluster| cluster.0).collect();
    while open.len() > 2 {
        let joint = |a: usize, b: usize| total([&open[a].1, &open[b].1], floors.len());
        let loss = |a: usize, b: usize| {
            likelihood(&open[a].1, floors) + likelihood(&open[b].1, floors) - likelihood(&joint(a, b), floors)
        };
        let pairs = (0..open.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let Some((_, a, b)) = pairs.map(|(a, b)| (loss(a, b), a, b)).min_by(|x, y| x.0.total_cmp(&y.0))
        else {
            break;
        };
        open[b] = (open[a].0 | open[b].0, joint(a, b));
        sets.push(open[b].0);
        open.remove(a);
    }
    sets
}

struct Node<'a> {
    members: Vec<(&'a Triphone, &'a Moments)>,
    /// The best question and what it gains.
    best: Option<(f64, Question)>,
    /// Once it is split, the node for "no". That for "yes" is the next.
    children: Option<usize>,
}

impl<'a> Node<'a> {
    fn new(members: Vec<(&'a Triphone, &'a Moments)>, questions: &[Question], floors: &[f64]) -> Self {
        let whole = likelihood(&total(members.iter().map(|member| member.1), floors.len()), floors);
        let gain = |&question: &Question| {
            let side = |answer| {
                members.iter().filter(move |member| question.holds(member.0) == answer).map(|member| member.1)
            };
            let sides = [false, true].map(|answer| total(side(answer), floors.len()));
            let gain = sides.iter().map(|side| likelihood(side, floors)).sum::<f64>() - whole;
            (gain >= LEAST_GAIN && sides.iter().all(|side| side.count >= LEAST_FRAMES))
                .then_some((gain, question))
        };
        let gains: Vec<_> = questions.par_iter().filter_map(gain).collect();
        Self { best: gains.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)), members, children: None }
    }
}

/// Gives every triphone an HMM, with up to `most` senones in all, and returns the frames of each senone. Those of the
/// phones out of context keep their numbers.
pub fn tie(
    phones: &mut PhoneSet,
    contexts: &BTreeMap<(Triphone, usize), Moments>,
    most: usize,
    floors: &[f64],
) -> Vec<Moments> {
    let mut members = vec![Vec::new(); phones.names.len() * STATES];
    for ((phone, state), moments) in contexts {
        members[usize::from(phone.base) * STATES + state].push((phone, moments));
    }
    let sum = |members: &[(&Triphone, &Moments)]| total(members.iter().map(|member| member.1), floors.len());
    let mut senones: Vec<Moments> = members.iter().map(|members| sum(members)).collect();
    let sets = |state: usize| clusters(senones.iter().skip(state).step_by(STATES).cloned().collect(), floors);
    let lefts = [2, 1].into_iter().flat_map(sets).map(Question::Left);
    let rights = [0, 1].into_iter().flat_map(sets).map(Question::Right);
    let questions: Vec<Question> = lefts.chain(rights).chain((1..8).map(Question::Place)).collect();
    let mut nodes: Vec<Node> =
        members.into_iter().map(|members| Node::new(members, &questions, floors)).collect();
    let (roots, mut count) = (nodes.len(), nodes.len());
    while count + 2 <= most {
        let open = nodes.iter().enumerate().filter(|(_, node)| node.children.is_none());
        let best =
            open.filter_map(|(index, node)| Some((index, node.best?))).max_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let Some((index, (_, question))) = best else { break };
        let (yes, no) = nodes[index].members.iter().partition(|member| question.holds(member.0));
        nodes[index].children = Some(nodes.len());
        nodes.extend([no, yes].map(|members| Node::new(members, &questions, floors)));
        count += if index < roots { 2 } else { 1 };
    }
    let mut numbers: Vec<u16> = (0..roots as u16).collect();
    for node in &nodes[roots..] {
        numbers.push(senones.len() as u16);
        senones.extend(node.children.is_none().then(|| sum(&node.members)));
    }
    phones.senones = senones.len();
    assign(phones, |phone, state| {
        let mut index = usize::from(phone.base) * STATES + state;
        while let Node { children: Some(first), best: Some((_, question)), .. } = nodes[index] {
            index = first + usize::from(question.holds(phone));
        }
        numbers[index]
    });
    senones
}

fn assign(phones: &mut PhoneSet, senone: impl Fn(&Triphone, usize) -> u16) {
    let (count, silence) = (phones.names.len() as u8, phones.silence);
    let mut ids: HashMap<Hmm, u32> = phones.hmms.iter().cloned().zip(0..).collect();
    for (base, position) in
        (0..count).filter(|&base| base != silence).flat_map(|base| POSITIONS.map(|position| (base, position)))
    {
        for (left, right) in (0..count).flat_map(|left| (0..count).map(move |right| (left, right))) {
            let phone = Triphone { position, base, left, right };
            let hmm = Hmm {
                senones: (0..STATES).map(|state| senone(&phone, state)).collect(),
                transitions: base.into(),
            };
            let id = *ids.entry(hmm).or_insert_with_key(|hmm| {
                phones.hmms.push(hmm.clone());
                phones.hmms.len() as u32 - 1
            });
            phones.triphones.insert(phone, id);
        }
    }
}
