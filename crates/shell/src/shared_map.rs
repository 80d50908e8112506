//! A sorted map whose copies share their nodes.
//!
//! The machine copies its state at every command and merges two copies at every undecided condition.
//! Here a copy is free, and a change or a comparison costs only the logarithm of the size for each
//! key involved, so a script's time grows with its length. It is a treap whose priorities are the
//! keys' hashes: the same keys always give the same shape, which lets a comparison skip shared nodes.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

#[derive(Debug)]
pub struct SharedMap<K, V>(Option<Rc<Branch<K, V>>>);

#[derive(Debug)]
struct Branch<K, V> {
    entry: Rc<(K, V)>,
    priority: u64,
    lower: SharedMap<K, V>,
    higher: SharedMap<K, V>,
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K, V> Clone for SharedMap<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V> Branch<K, V> {
    fn between(&self, lower: SharedMap<K, V>, higher: SharedMap<K, V>) -> SharedMap<K, V> {
        SharedMap(Some(Rc::new(Self { entry: self.entry.clone(), priority: self.priority, lower, higher })))
    }
}

impl<K: Ord + Hash, V> SharedMap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.find(|other| key.cmp(other.borrow()))
    }

    /// `compare` orders the wanted key against another.
    pub fn find(&self, compare: impl Fn(&K) -> Ordering) -> Option<&V> {
        let mut branch = self.0.as_ref()?;
        loop {
            branch = match compare(&branch.entry.0) {
                Ordering::Less => branch.lower.0.as_ref()?,
                Ordering::Equal => return Some(&branch.entry.1),
                Ordering::Greater => branch.higher.0.as_ref()?,
            };
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let (entry, priority) = (Rc::new((key, value)), hasher.finish());
        *self = self.with(&Branch { entry, priority, lower: Self(None), higher: Self(None) });
    }

    pub fn remove(&mut self, key: &K) {
        if self.get(key).is_some() {
            let (lower, higher) = self.split(key);
            *self = lower.join(&higher);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(K, V)> {
        self.iter_from(|_| true)
    }

    /// The entries in order, from the first key that `reached` holds for. It must hold for all later ones.
    pub fn iter_from(&self, reached: impl Fn(&K) -> bool) -> impl Iterator<Item = &(K, V)> {
        let (mut next, mut above) = (self, Vec::new());
        std::iter::from_fn(move || {
            while let Some(branch) = &next.0 {
                let is_reached = reached(&branch.entry.0);
                above.extend(is_reached.then_some(branch));
                next = if is_reached { &branch.lower } else { &branch.higher };
            }
            let branch = above.pop()?;
            next = &branch.higher;
            Some(&*branch.entry)
        })
    }

    /// The keys that only one of the maps has, or that have different values in them.
    pub fn differences(&self, other: &Self) -> Vec<K>
    where
        K: Clone,
        V: PartialEq,
    {
        let (top, rest) = match (&self.0, &other.0) {
            (Some(one), Some(two)) if Rc::ptr_eq(one, two) => return Vec::new(),
            (Some(one), Some(two)) if one.priority < two.priority => (two, self),
            (Some(one), Some(_)) => (one, other),
            _ => return self.iter().chain(other.iter()).map(|(key, _)| key.clone()).collect(),
        };
        let (key, value) = &*top.entry;
        let (lower, higher) = rest.split(key);
        let mut keys = top.lower.differences(&lower);
        keys.extend((rest.get(key) != Some(value)).then(|| key.clone()));
        keys.extend(top.higher.differences(&higher));
        keys
    }

    /// Where both maps have a key, the other's value counts.
    pub fn union(&self, other: &Self) -> Self
    where
        K: Clone,
        V: Clone + PartialEq,
    {
        let mut union = self.clone();
        for key in self.differences(other) {
            other.get(&key).into_iter().for_each(|value| union.insert(key.clone(), value.clone()));
        }
        union
    }

    fn with(&self, new: &Branch<K, V>) -> Self {
        let key = &new.entry.0;
        match self.0.as_ref().filter(|top| top.priority > new.priority) {
            Some(top) if *key < top.entry.0 => top.between(top.lower.with(new), top.higher.clone()),
            Some(top) => top.between(top.lower.clone(), top.higher.with(new)),
            None => {
                let (lower, higher) = self.split(key);
                new.between(lower, higher)
            }
        }
    }

    /// The entries below the key, and those above it.
    fn split(&self, key: &K) -> (Self, Self) {
        let Some(top) = &self.0 else { return (Self(None), Self(None)) };
        match key.cmp(&top.entry.0) {
            Ordering::Equal => (top.lower.clone(), top.higher.clone()),
            Ordering::Less => {
                let (lower, between) = top.lower.split(key);
                (lower, top.between(between, top.higher.clone()))
            }
            Ordering::Greater => {
                let (between, higher) = top.higher.split(key);
                (top.between(top.lower.clone(), between), higher)
            }
        }
    }

    /// All keys of `higher` lie above all of this map's.
    fn join(&self, higher: &Self) -> Self {
        match (&self.0, &higher.0) {
            (Some(low), Some(high)) if low.priority > high.priority => {
                low.between(low.lower.clone(), low.higher.join(higher))
            }
            (Some(_), Some(high)) => high.between(self.join(&high.lower), high.higher.clone()),
            (one, other) => Self(one.clone().or(other.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::SharedMap;

    #[test]
    fn it_agrees_with_the_standard_map() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut versions = vec![(SharedMap::default(), BTreeMap::new())];
        for _ in 0..2_000 {
            let (mut shared, mut plain) =
                versions[rng.usize(versions.len().saturating_sub(3)..versions.len())].clone();
            let (key, value) = (rng.u8(..60), rng.u8(..4));
            if value == 0 {
                shared.remove(&key);
                plain.remove(&key);
            } else {
                shared.insert(key, value);
                plain.insert(key, value);
            }
            assert!(
                shared.iter_from(|at| *at > key).copied().eq(plain.range(key + 1..).map(|(k, v)| (*k, *v)))
            );
            let (other, other_plain) = &versions[rng.usize(..versions.len())];
            let differing: Vec<_> = (0..60).filter(|key| plain.get(key) != other_plain.get(key)).collect();
            assert_eq!(shared.differences(other), differing);
            versions.push((shared, plain));
        }
    }
}
