//! GitHub Actions workflow commands.

use super::annotations;
use crate::report::inert::{name, one_line, plain};
use crate::report::{Report, wording};

pub fn render(report: &Report) -> String {
    let mut lines = vec![format!("Review of {}", name(&report.scope.label))];
    lines.extend(annotations(report).iter().map(|it| {
        format!(
            "::{} file={},line={},endLine={},title={}::{}",
            it.level(["error", "warning", "notice"]),
            property(&name(&it.path)),
            it.lines.start,
            it.lines.end,
            property(&one_line(&it.title)),
            data(&plain(&it.details.join("\n\n"))),
        )
    }));
    let (verdict, detail) = wording::verdict(report);
    lines.push(format!("{verdict}{detail}. {}", one_line(&report.summary())));
    lines.join("\n") + "\n"
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
