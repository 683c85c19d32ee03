//! Chooses among the definitions of a name: by scope and imports where they tell, else by odds.

use std::collections::BTreeSet;

use super::index::{Index, Occurrences, outer_shape};
use super::nearness::{is_distinctive, is_peripheral, is_stock, names, nearness};
use super::symbols::Symbol;
use super::weights::{IDIOM_FILES, MIN_SHARE, NAMED_BY_RECEIVER};
use crate::syntax::{
    DefinitionSite, ImportSource, MentionShape, NameHash, Reach, Receiver, module_name,
};

struct Graded<'a> {
    site: DefinitionSite<'a>,
    reach: Reach,
    /// How well its shape suits the use, from 0 to 1.
    fit: f32,
}

/// The definitions that a symbol may mean, each with its odds of being needed.
pub fn of<'a>(
    symbol: &'a Symbol,
    others: &[Occurrences<'a>],
    index: &Index,
) -> Vec<(DefinitionSite<'a>, f32)> {
    let origin = &*symbol.origin;
    let own = origin.mentions(&symbol.text).map(|(line, at)| {
        (outer_shape(at), origin.container_at(line, at).map(|it| NameHash::of(&it.name)))
    });
    let own: BTreeSet<_> = own.filter(|(shape, _)| *shape > MentionShape::Uses).collect();
    let files = others.iter().map(|other| (other.path, &other.definitions));
    let mut graded: Vec<Graded> = Vec::new();
    for (path, definitions) in files.chain([(origin.path.as_str(), &own)]) {
        for &(shape, owner) in definitions {
            let site = DefinitionSite { path, owner };
            let reach = symbol.meaning.reach(&origin.path, site, |a, b| index.inherits(a, b));
            graded.push(Graded { site, reach, fit: fit_of_shape(symbol, path, shape, reach) });
        }
    }
    // Code never means what only a test or an example defines, unless it imports just that.
    graded.retain(|it| it.reach >= Reach::Inherited || !is_peripheral(&origin.path, it.site.path));

    let users = others.iter().filter(|other| other.uses > 0).count() as f32;
    let novelty = (1.0 + users / IDIOM_FILES).powf(-0.6);
    let best = graded.iter().filter(|it| it.fit >= 1.0).map(|it| it.reach).max();
    // A call that lacks its import still means the only function of that name.
    let may_lack_import = symbol.is_call
        && is_distinctive(&symbol.text)
        && symbol.meaning.receiver == Receiver::None
        && symbol.meaning.source != Some(ImportSource::Outside);
    let least = best.unwrap_or(Reach::Possible);
    let least = if may_lack_import { least } else { least.max(Reach::Possible) };
    graded.retain(|it| it.reach >= least);
    if least >= Reach::Package {
        let sites: BTreeSet<_> =
            graded.iter().filter(|it| it.fit >= 1.0).map(|it| it.site).collect();
        let odds = (novelty / sites.len() as f32).sqrt();
        return sites.into_iter().map(|site| (site, odds)).collect();
    }

    let pulls: Vec<_> =
        graded.iter().map(|it| (it.site, it.fit * pull(symbol, it, index))).collect();
    // The name may just as well be a library's.
    let library = if is_distinctive(&symbol.text) {
        0.004
    } else if least == Reach::Global || !symbol.is_foreign() {
        0.04
    } else if symbol.is_call {
        0.3 + users / 15.0
    } else {
        0.1
    };
    let total = library + pulls.iter().map(|(_, pull)| pull).sum::<f32>();
    let shares = pulls.into_iter().map(|(site, pull)| (site, pull / total));
    let likely = shares.filter(|(_, share)| *share >= MIN_SHARE);
    likely.map(|(site, share)| (site, novelty * share.powf(0.7))).collect()
}

/// The weight of a definition that scope neither confirms nor rules out.
fn pull(symbol: &Symbol, Graded { site, reach, .. }: &Graded, index: &Index) -> f32 {
    let origin = &*symbol.origin;
    let qualifier = symbol.qualifier.as_deref().filter(|it| !it.is_empty()).map(NameHash::of);
    let named = [site.owner, Some(NameHash::of(module_name(site.path)))];
    let is_named = qualifier.is_some() && named.contains(&qualifier);
    let declared = symbol.meaning.owner().map(NameHash::of);
    let implements = declared.zip(site.owner).is_some_and(|(it, owner)| index.inherits(owner, it));
    let is_chance = match symbol.meaning.receiver {
        _ if *reach == Reach::Global || implements => false,
        Receiver::Type(_) => !is_distinctive(&symbol.text),
        _ => is_stock(&symbol.text) && !is_named,
    };
    if is_chance {
        return 0.0;
    }
    let is_linked = names(origin, site.path) || site.owner.is_some_and(|owner| origin.knows(owner));
    // Cubed, so that one near definition outweighs several far ones.
    let near = nearness(&origin.path, site.path, is_linked).powi(3);
    if is_named { NAMED_BY_RECEIVER * near } else { near }
}

/// How well what a file does with a name suits the way that the symbol uses it.
fn fit_of_shape(symbol: &Symbol, path: &str, shape: MentionShape, reach: Reach) -> f32 {
    let is_own = path == symbol.origin.path;
    let is_imported = symbol.meaning.source.is_some() && reach == Reach::Direct;
    let is_variable = symbol.qualifier.is_none() && symbol.text.starts_with(char::is_lowercase);
    let may_be_local = is_variable && !is_own && !is_imported && reach != Reach::Inherited;
    match shape {
        MentionShape::Uses => 0.0,
        MentionShape::Defines
            if may_be_local && !symbol.is_call && !is_distinctive(&symbol.text) =>
        {
            0.02
        }
        MentionShape::Defines => 1.0,
        // A prototype, or a field that holds a function.
        MentionShape::Declares if symbol.is_call => 0.04,
        MentionShape::Declares if may_be_local => 0.01,
        // A C source file's declarations are mostly local variables.
        MentionShape::Declares
            if path.ends_with(".c") && symbol.is_foreign() && reach < Reach::Global =>
        {
            0.03
        }
        MentionShape::Declares => 1.0,
    }
}
