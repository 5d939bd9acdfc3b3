//! Merkle trees that compute a node only when it is asked for.

use std::collections::{BTreeMap, HashMap};

use filecoin_hashers::{Domain, HashFunction, Hasher, PoseidonArity};
use filecoin_proofs::{DefaultTreeDomain, DefaultTreeHasher, MerkleProof, MerkleTreeTrait};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

type Node<Tree> = <<Tree as MerkleTreeTrait>::Hasher as Hasher>::Domain;
type Opening<Tree> = MerkleProof<
    <Tree as MerkleTreeTrait>::Hasher,
    <Tree as MerkleTreeTrait>::Arity,
    <Tree as MerkleTreeTrait>::SubTreeArity,
    <Tree as MerkleTreeTrait>::TopTreeArity,
>;

pub enum Subtree<Node> {
    /// Nothing below it is ever asked for.
    Root(Node),
    /// It equals every other subtree of its height that has this number.
    Like(usize),
}

/// Is given the logarithm of a subtree's number of leaves, and its index among those of that size.
type Describe<'a, Node> = Box<dyn FnMut(u32, usize) -> Subtree<Node> + 'a>;

pub struct SparseTree<'a, Tree: MerkleTreeTrait> {
    /// From the leaves to the root.
    arities: Vec<usize>,
    describe: Describe<'a, Node<Tree>>,
    hashed: HashMap<(usize, usize), Node<Tree>>,
}

impl<'a, Tree: MerkleTreeTrait> SparseTree<'a, Tree> {
    pub fn new(
        length: usize,
        describe: impl FnMut(u32, usize) -> Subtree<Node<Tree>> + 'a,
    ) -> Self {
        Self {
            arities: arities::<Tree>(length),
            describe: Box::new(describe),
            hashed: HashMap::new(),
        }
    }

    /// Only these leaves can be opened. Every node beside their paths is random.
    pub fn around(length: usize, leaves: BTreeMap<usize, Node<Tree>>, random: &mut StdRng) -> Self
    where
        Node<Tree>: 'a,
    {
        let (mut random, mut drawn) = (StdRng::from_seed(random.gen()), HashMap::new());
        Self::new(length, move |height, index| {
            match leaves.range(index << height..(index + 1) << height).next() {
                Some((_, &leaf)) if height == 0 => Subtree::Root(leaf),
                Some(_) => Subtree::Like(index),
                None => Subtree::Root(
                    *drawn
                        .entry((height, index))
                        .or_insert_with(|| Domain::random(&mut random)),
                ),
            }
        })
    }

    pub fn node(&mut self, level: usize, index: usize) -> Node<Tree> {
        let height = self.arities[..level]
            .iter()
            .map(|arity| arity.ilog2())
            .sum();
        let likeness = match (self.describe)(height, index) {
            Subtree::Root(node) => return node,
            Subtree::Like(number) => (level, number),
        };
        if !self.hashed.contains_key(&likeness) {
            let arity = self.arities[level - 1];
            let children = (index * arity..)
                .take(arity)
                .map(|child| self.node(level - 1, child));
            let node =
                parent::<_, <Tree::Hasher as Hasher>::Function>(children.collect(), level - 1);
            self.hashed.insert(likeness, node);
        }
        self.hashed[&likeness]
    }

    pub fn root(&mut self) -> Node<Tree> {
        self.node(self.arities.len(), 0)
    }

    pub fn open(&mut self, leaf: usize) -> Opening<Tree> {
        let (mut path, mut index) = (vec![], leaf);
        for (level, arity) in self.arities.clone().into_iter().enumerate() {
            let place = index % arity;
            let siblings = (index - place..).take(arity).filter(|&each| each != index);
            path.push((siblings.map(|at| self.node(level, at)).collect(), place));
            index /= arity;
        }
        MerkleProof::from_parts(self.node(0, leaf), self.root(), path)
    }
}

pub fn comm_r(comm_c: DefaultTreeDomain, comm_r_last: DefaultTreeDomain) -> DefaultTreeDomain {
    <DefaultTreeHasher as Hasher>::Function::hash2(&comm_c, &comm_r_last)
}

fn parent<Value: Domain, Hash: HashFunction<Value>>(children: Vec<Value>, height: usize) -> Value {
    Hash::default().multi_node(&children, height)
}

fn arities<Tree: MerkleTreeTrait>(leaves: usize) -> Vec<usize> {
    fn number<Arity: PoseidonArity>() -> usize {
        Arity::to_usize()
    }
    let mut upper = vec![
        number::<Tree::SubTreeArity>(),
        number::<Tree::TopTreeArity>(),
    ];
    upper.retain(|&arity| arity > 0);
    let base = number::<Tree::Arity>();
    let base_height = (leaves / upper.iter().product::<usize>()).ilog(base);
    [vec![base; base_height as usize], upper].concat()
}
