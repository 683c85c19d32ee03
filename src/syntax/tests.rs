//! Outlines of each language, and of text that no grammar should be given.

use proptest::prelude::*;

use super::*;

fn outline(path: &str, text: &str) -> Outline {
    let lines: Vec<&str> = text.lines().collect();
    Outline::around(path, &lines, &(1..=lines.len()).collect::<Vec<_>>())
}

fn summary(outline: &Outline) -> String {
    let describe = |d: &Definition| format!("{:?} {} {}-{}", d.kind, d.name, d.start, d.end);
    outline.definitions.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Every sample calls `pay`, and mentions `ghost` only in a comment and a string.
const SAMPLES: [(&str, &str, &str); 13] = [
    (
        "a.rs",
        "struct Cart {\n    total: u8,\n}\nimpl<T> Cart<T> {\n    /// ghost\n    #[inline]\n    fn add(&self) {\n        let n = pay(\"ghost\");\n    }\n}\n",
        "Type Cart 1-3, Value total 2-2, Scope Cart 4-10, Function add 5-9",
    ),
    (
        "a.py",
        "LIMIT = 3\nclass Cart:\n    # ghost\n    @cached\n    def add(self):\n        n = pay('ghost')\n",
        "Value LIMIT 1-1, Type Cart 2-6, Function add 3-6",
    ),
    (
        "a.js",
        "// ghost\nexport const add = (a) => {\n  const n = `ghost ${pay(a)}`;\n};\nclass Cart {\n  #total = 0;\n  clear() {}\n}\ntest('x', () => {\n});\n",
        "Function add 1-4, Type Cart 5-8, Value total 6-6, Function clear 7-7, Function  9-10",
    ),
    (
        "a.ts",
        "interface Cart {\n  total?: number;\n}\n/** ghost */\nfunction add<T>(a: T): void {\n  pay('ghost');\n}\n",
        "Type Cart 1-3, Value total 2-2, Function add 4-7",
    ),
    (
        "a.tsx",
        "function Cart() {\n  const add = () => pay();\n  return <b>ghost</b>;\n}\n",
        "Function Cart 1-4, Function add 2-2",
    ),
    (
        "a.go",
        "package a\ntype Cart struct {\n\t// ghost\n\tTotal int\n}\nfunc (c *Cart) Add() {\n\tvar n = pay(`ghost`)\n}\n",
        "Type Cart 2-5, Value Total 3-4, Function Add 6-8",
    ),
    (
        "A.java",
        "class Cart {\n    private int total = 0;\n    /* ghost */\n    @Override\n    void add() {\n        pay(\"ghost\");\n    }\n    static {\n    }\n}\n",
        "Type Cart 1-10, Value total 2-2, Function add 3-7, Function  8-9",
    ),
    (
        "a.c",
        "#define TWICE(x) pay(x)\nstruct cart {\n  char *total;\n};\n/* ghost */\nstatic struct cart *\nadd(int a)\n{\n#ifdef A\n  if(a) {\n#else\n  if(!a) {\n#endif\n    puts(\"ghost\");\n  }\n}\n",
        "Function TWICE 1-1, Type cart 2-4, Value total 3-3, Function add 7-16",
    ),
    (
        "a.h",
        "namespace shop {\n// ghost\nconst Item &Cart::add(int a) {\n  return pay(\"ghost\");\n}\n}\n",
        "Scope shop 1-6, Function add 2-5",
    ),
    (
        "A.cs",
        "class Cart\n{\n    int total;\n    /// ghost\n    public void Add()\n    {\n        var n = pay(\"ghost\");\n    }\n}\n",
        "Type Cart 1-9, Value total 3-3, Function Add 4-8",
    ),
    (
        "a.rb",
        "class Cart\n  LIMIT = 3\n  # ghost\n  def self.add(a)\n    @n = pay 'ghost'\n  end\nend\n",
        "Type Cart 1-7, Value LIMIT 2-2, Function add 3-6",
    ),
    (
        "a.php",
        "<?php\nclass Cart {\n    private $total = 0;\n    // ghost\n    function add() {\n        pay('ghost');\n    }\n}\n",
        "Type Cart 2-8, Value total 3-3, Function add 4-7",
    ),
    (
        "a.kt",
        "class Cart {\n    val total = 0\n    // ghost\n    fun add(a: Int) {\n        val n = pay(\"a ghost\")\n    }\n}\n",
        "Type Cart 1-7, Value total 2-2, Function add 3-6",
    ),
];

#[test]
fn every_language_is_outlined_with_either_line_ending() {
    for (path, text, expected) in SAMPLES {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let (outline, lines) = (outline(path, &text), text.lines().collect::<Vec<_>>());
            assert_eq!(summary(&outline), expected, "{path}");
            assert_eq!(outline.parsed, path != "a.kt");
            let names: Vec<&str> = outline.names.iter().map(|name| name.read(&lines).0).collect();
            assert!(names.contains(&"pay") && !names.contains(&"ghost"), "{path}: {names:?}");
        }
    }
}

#[test]
fn only_the_wanted_member_of_a_large_class_is_parsed() {
    for (path, header, member, footer) in [
        ("A.java", "class A {", "    int f_N() {\n\n        return N;\n    }\n", "}"),
        ("a.py", "class A:", "    def f_N():\n\n# old\n        return N\n", ""),
        ("a.rb", "class A", "  def f_N\n\n    N\n  end\n", "end"),
        ("a.php", "<?php\n\nclass A\n{", "  function f_N() {\n\n    return N;\n  }\n", "}"),
        ("a.c", "", "int f_N() {\n\nout: return N;\n}\n", ""),
    ] {
        let members = (0..100).map(|n| member.replace('N', &n.to_string()) + "\n");
        let text = format!("{header}\n{}{footer}\n", members.collect::<String>());
        let lines: Vec<&str> = text.lines().collect();
        let line = lines.iter().position(|line| line.contains("f_50")).unwrap() + 1;
        let outline = Outline::around(path, &lines, &[line + 2]);
        let function = outline.function_at(line + 2).unwrap();
        assert_eq!((&*function.name, function.start, function.end), ("f_50", line, line + 3));
        assert!(outline.definitions.len() <= 3, "{path}: {}", summary(&outline));
    }
}

#[test]
fn awkward_files_fall_back_to_their_layout() {
    let tail = "\nfunction last() {\n  return 1;\n}\n";
    let deep = "[\n".repeat(50_000) + &"]\n".repeat(50_000);
    for awkward in [deep, "a=1;".repeat(50_000), "call(1);\n".repeat(50_000)] {
        let outline = outline("a.js", &(awkward + tail));
        assert!(!outline.parsed);
        assert_eq!(outline.definitions.last().unwrap().name, "last");
    }
    let broken = outline("a.js", &format!("function first( {{\n  if (\n}}{tail}"));
    assert_eq!(broken.function_at(5).unwrap().name, "last");
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn shuffled_code_has_an_outline_within_its_lines(
        sample in 0..SAMPLES.len(),
        picks in prop::collection::vec((0..200_usize, "[ é\"'{(\t]{0,2}"), 0..90),
        wanted in prop::collection::vec(0..100_usize, 0..5),
    ) {
        let pool: Vec<&str> = SAMPLES.iter().flat_map(|(_, text, _)| text.split('\n')).collect();
        let owned: Vec<String> =
            picks.iter().map(|(pick, noise)| format!("{noise}{}", pool[pick % pool.len()])).collect();
        let lines: Vec<&str> = owned.iter().map(String::as_str).collect();
        let outline = Outline::around(SAMPLES[sample].0, &lines, &wanted);
        for Definition { start, line, end, .. } in &outline.definitions {
            prop_assert!(1 <= *start && start <= line && line <= end && *end <= lines.len());
        }
        prop_assert!(outline.names.is_sorted_by_key(|name| name.line));
        prop_assert!(outline.names.iter().all(|name| !name.read(&lines).0.is_empty()));
    }
}
