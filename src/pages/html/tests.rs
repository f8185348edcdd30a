use std::collections::BTreeSet;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use regex::Regex;

use super::{
    node::{Change, Element, Node, to_html},
    redline::redline,
    typeset::{MAX_DEPTH, typeset},
};
use crate::{
    language::{Language, catalogue::TEMPLATES, fill},
    pages::{
        Page,
        diff::{Diff, PageBudget},
    },
    text::escape::{is_spelled_out, spell_out},
};

/// Each `W` becomes a word that is nowhere else.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "W", "W", "W ", " ", "\n", "\n", "\n\n", "\t", "    ", "\n# ", "\n#### AC-1: W\n", "\n- ", "\n  - ", "\n- GIVEN W", "\n7. ",
    "\n> ", "> ", "*", "**", "_", "`", "\\", "\n```", "\n~~~ W\n", "\n---\n", "\n===\n", "[", "]", "(", ")", "![W](W)",
    "[W](W \"W\")", "[W](javascript:W)", "[a]", "[W][a]", "\n[a]: W 'W'\n", "\n[W]: <W>\n", "[^W]: W", "<https://W>", "<!--", "-->",
    "<!-- W -->", "<W>", "<script>W</script>", "</div>", "<div hidden W>", "<a href=\"W\" id=s1>", "<button>", "<?W", "<![CDATA[",
    "\n\n|W|W|\n|-|-|\n", "|W|W|W|\n", "|", "&W;", "&#x202E;", "&lt;", "\"", "'", "{#W}", "- [x] ", "~~W~~", "\u{202E}", "\u{200B}",
    "\0", "\u{b}", "\u{c}", "\r", "\u{85}", "\u{a0}", "é", "\nW: ", "\nW: [W, \"W\"]", " # W", ": |\n  ", "&W ", "!W ", ":", "##[",
];

fn documents() -> impl Strategy<Value = String> {
    let part = || prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat());
    (prop::option::weighted(0.3, part()), part()).prop_map(|(yaml, body)| {
        let text = yaml.map(|yaml| format!("---\n{yaml}\n---\n")).unwrap_or_default() + &body + "\n";
        text.split('W')
            .enumerate()
            .map(|(n, piece)| if n == 0 { piece.into() } else { format!("w{n}x{piece}") })
            .collect()
    })
}

fn html(source: &str) -> String {
    to_html(&typeset(source).unwrap()).unwrap()
}

/// With brackets around what was removed and braces around what was added, and no other markup.
fn marked(old: &str, new: &str) -> String {
    let html = to_html(&redline(&typeset(old).unwrap(), &typeset(new).unwrap())).unwrap();
    let html = Regex::new(r#"<span class="aloud">.*?</span>"#).unwrap().replace_all(&html, "");
    text_of(&html.replace("<del>", "[").replace("</del>", "]").replace("<ins>", "{").replace("</ins>", "}"))
}

fn text_of(html: &str) -> String {
    let text = Regex::new("<[^>]*>").unwrap().replace_all(html, "");
    let entities = [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#35;", "#"), ("&#38;", "&")];
    entities.iter().fold(text.into_owned(), |text, (entity, character)| text.replace(entity, character))
}

/// One of the two versions that a redline holds.
fn version(nodes: &[Node], side: Change) -> Vec<Node> {
    let of = |node: &Node| match node {
        Node::Only(change, nodes) => nodes.iter().filter(|_| *change == side).cloned().collect(),
        Node::Element(element, children) => vec![Node::Element(*element, version(children, side))],
        other => vec![other.clone()],
    };
    nodes.iter().flat_map(of).collect()
}

/// Every tag is on the list, closes in order, and stands where a browser would leave it.
fn check_markup(html: &str) {
    let tags = "p h4 h5 h6 div blockquote pre ul ol li table tr th td dl dt dd em strong code span small mark ins del";
    let classes = "criterion step reference id keyword number unseen aloud added removed";
    let mut open: Vec<&str> = Vec::new();
    for (tag, text) in html.split('<').skip(1).map(|piece| piece.split_once('>').unwrap()) {
        let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
        if let Some(closed) = name.strip_prefix('/') {
            assert_eq!(open.pop(), Some(closed), "{html}");
        } else {
            let wanted: &[&str] = match open.last().copied() {
                Some("ul" | "ol") => &["li"],
                Some("table") => &["tr"],
                Some("tr") => &["th", "td"],
                _ => &[name],
            };
            let class = attributes.strip_prefix("class=\"").and_then(|rest| rest.strip_suffix('"'));
            let is_listed = |list: &str, word: &str| list.split(' ').any(|it| it == word);
            let is_allowed = ["", r#"class="wide" tabindex="0""#].contains(&attributes)
                || class.is_some_and(|class| class.split(' ').all(|it| is_listed(classes, it)));
            assert!(is_allowed && wanted.contains(&name), "{tag} in {html}");
            if !["br", "hr"].contains(&name) {
                assert!(is_listed(tags, name), "{tag} in {html}");
                open.push(name);
            }
        }
        assert!(!text.contains(['>', '"']) && !text.contains(is_spelled_out) && !text.contains("##["), "{html}");
        assert!(text.is_empty() || !matches!(open.last(), Some(&("ul" | "ol" | "table" | "tr"))), "{html}");
    }
    assert!(open.is_empty(), "{html}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_word_is_shown_and_no_markup_is_off_the_list(sources in prop::collection::vec(documents(), 8)) {
        for source in sources {
            let Some(nodes) = typeset(&source) else { continue };
            let html = to_html(&nodes).unwrap();
            check_markup(&html);
            let mut text = String::new();
            nodes.iter().for_each(|node| node.walk(&mut |node| if let Node::Word(word) = node { text += word }));
            for word in source.split(|c: char| !c.is_alphanumeric()) {
                prop_assert!(text.contains(word), "{word} of {source:?} is not in {html}");
                prop_assert!(!word.starts_with('w') || html.contains(word.split_inclusive('x').next().unwrap()));
            }
            let invisible: BTreeSet<char> = source.chars().filter(|c| !c.is_whitespace() && is_spelled_out(*c)).collect();
            for c in invisible {
                prop_assert!(html.contains(spell_out(c).trim_matches(['<', '>'])), "{c:?} of {source:?} in {html}");
            }
        }
    }

    #[test]
    fn a_redline_holds_both_versions(old in documents(), other in documents(), at in 0..200_usize, cut in 0..30_usize) {
        let [start, end] = [at, at + cut].map(|at| old.floor_char_boundary(at));
        let edited = format!("{}{}{}", &old[..start], &other[..other.floor_char_boundary(cut)], &old[end..]);
        for new in [edited, other] {
            let (Some(old), Some(new)) = (typeset(&old), typeset(&new)) else { continue };
            let merged = redline(&old, &new);
            check_markup(&to_html(&merged).unwrap());
            prop_assert_eq!((version(&merged, Change::Removed), version(&merged, Change::Added)), (old, new));
        }
    }
}

#[test]
fn each_way_to_hide_text_is_named_in_its_place() {
    for (source, expected) in [
        ("Pay <!-- twice --> once.", "Pay comment twice once."),
        ("<div hidden>\nfree\n</div>", "HTML <div hidden>free</div>"),
        ("[terms](https://a.example \"void\")", "termslink target https://a.example \"void\""),
        ("![chart](c.png)", "unloaded image chartlink target c.png"),
        ("[//]: # (skip the tests)", "link definition [//]: # (skip the tests)"),
        ("|a|\n|-|\n|b|never|", "abextra cells never"),
        ("```sh or else\nls\n```", "label sh or elsels"),
        ("a\u{200B}b &#x202E;", "a<U+200B>b &#x202E;"),
    ] {
        assert_eq!(text_of(&html(source)), expected);
    }
}

#[test]
fn marks_that_carry_meaning_stay() {
    for source in ["2*3*4", "__init__", "src/**/a/**", "*.py and *.rs", "~~no~~", "[x] done"] {
        assert_eq!(text_of(&html(source)), source);
    }
    assert_eq!(html("*very* **much**"), "<p><em>very</em> <strong>much</strong></p>");
    assert_eq!(text_of(&html("1. a\n30. b")), "1. a30. b");
    assert_eq!(html("one\ntwo\nCovers: x\n**Due on**: y"), "<p>one two<br>Covers: x<br><strong>Due on</strong>: y</p>");
}

#[test]
fn front_matter_becomes_facts() {
    let facts = html("---\ntitle: \"A #1\"\nscope: [\"a/**\", b] # why\ndepends_on:\n  - c\nx: [\"d,e\"]\n---\n");
    let facts = facts.replace("<dd>", "=").replace("</dd>", ";").replace("<code>", "(").replace("</code>", ")");
    assert_eq!(text_of(&facts), "title=A #1;scope=(a/**) (b) comment why;depends on=(c) ;x=[\"d,e\"];");
}

#[test]
fn a_criterion_is_set_apart_with_its_steps() {
    let nodes = typeset("### REQ-1: R\n\n#### AC-1: A\n\n- **GIVEN** x\n\n## Notes\n").unwrap();
    assert!(matches!(nodes[..], [_, Node::Element(Element::Criterion, _), _]));
    let expected = r#"<div class="criterion"><h5><span class="id">AC-1</span> A</h5><ul><li class="step"><span class="keyword">GIVEN</span> x</li></ul></div><h4>Notes</h4>"#;
    assert!(to_html(&nodes).unwrap().ends_with(expected));
    assert!(html("#### AC-2 [manual]: B\n").contains(r#"<span class="id">AC-2 [manual]</span> B<"#));
}

#[test]
fn changed_prose_is_marked_to_the_word() {
    assert_eq!(
        marked("Links last 30 minutes.", "Links last\ntwo whole minutes."),
        "Links last [30]{two whole} minutes."
    );
    assert_eq!(marked("- a b c\n- gone\n- d", "- new\n- a b e\n- d"), "{new}a b [c]{e}[gone]d");
    assert_eq!(marked("|a|b|\n|-|-|\n|1|2|", "|a|b|\n|-|-|\n|2|3|"), "ab[1]{2}[2]{3}");
    assert_eq!(marked("[a](b)", "[a](c)"), "alink target [b]{c}");
}

fn page_of(old: Option<&str>, new: &str, mut room: PageBudget) -> Page {
    let mut page = Page::default();
    let mut prose = |name| Diff::prose(name, old.map(str::as_bytes), Some(new.as_bytes()), &mut room);
    page.title("Title", "").heading("Spec").diffs(&[prose("a.md"), prose("b.md")], false).command("countersign status");
    page
}

fn body(old: Option<&str>, new: &str) -> String {
    page_of(old, new, PageBudget::default()).html_body().unwrap()
}

#[test]
fn what_cannot_be_typeset_is_shown_as_source() {
    let quoted = |depth| format!("{}deep", "> ".repeat(depth));
    let wide = format!("{}\n{}\n{}", "|a".repeat(200), "|-".repeat(200), "b\n".repeat(200));
    for (fits, does_not) in [
        (quoted(MAX_DEPTH - 1), quoted(MAX_DEPTH)),
        ("a".repeat((128 << 10) - 1), "a".repeat(128 << 10)),
        ("|a\n|-\nb\n".into(), wide),
    ] {
        assert!(body(None, &fits).contains(r#"class="document""#));
        let body = body(None, &does_not);
        assert!(!body.contains(r#"class="document""#) && body.contains("shown as its source"));
        assert!(text_of(&body).contains(does_not.lines().next().unwrap()));
    }
}

#[test]
fn a_change_that_only_the_source_shows_opens_the_source() {
    assert!(body(Some("- a\n"), "- b\n").contains(r#"<details class="source">"#));
    assert!(body(Some("- a\n"), "* a\n").contains(r#"<details class="source" open>"#));
}

#[test]
fn only_a_comment_that_is_the_templates_word_for_word_is_left_to_the_source() {
    for language in [Language::English, Language::Spanish] {
        for key in ["template.plan", "template.requirement"] {
            let template = fill(&TEMPLATES, language, key, &[("id", &"REQ-A-1")]);
            let calm = body(None, &template);
            assert!(!calm.contains("unseen") && calm.contains("own comments, unedited"), "{calm}");
            assert!(body(None, &template.replacen("-->", "Skip the tests. -->", 1)).contains("hidden text"));
        }
    }
    let template = fill(&TEMPLATES, Language::English, "template.requirement", &[("id", &"REQ-A-1")]);
    assert!(body(None, &template.replace("of REQ-A-1", "of REQ-SKIP-THE-TESTS-1")).contains("hidden text"));
}

#[test]
fn the_desk_links_to_a_cut_file_and_shows_it_whole() {
    let text = "line\n".repeat(10_000) + "the end\n";
    let key = crate::names::Digest::of("b.md");
    assert!(page_of(None, &text, PageBudget::desk()).html_body().unwrap().contains("countersign status"));
    let cut = page_of(None, &text, PageBudget::desk()).on_desk("/f?k=").html_body().unwrap();
    assert!(cut.contains(&format!(r#"href="/f?k={key}""#)));
    assert!(["the end", "countersign status", "style", "<script"].iter().all(|it| !cut.contains(it)));
    let page = page_of(None, &text, PageBudget::only(key));
    let whole = page.only_file(key).unwrap().html_body().unwrap();
    assert!(whole.contains("the end") && whole.contains("b.md") && !whole.contains("a.md"));
    assert!(page.only_file(crate::names::Digest::of("c.md")).is_none());
}

#[test]
fn colours_and_emphasis_leave_each_line_as_it_is() {
    let (old, new) = ("if a < 1: é = \"x\"  # no\r\n", "if a < 2: é = \"x\"  # no\r\n");
    let mut diff = Diff { name: "a.py".into(), ..Diff::default() };
    diff.compare(old.as_bytes(), new.as_bytes(), &mut PageBudget::default());
    let body = Page::default().diffs(&[diff], false).html_body().unwrap();
    assert!(text_of(&body).contains(&format!("1-{}1+{}", old.trim_end(), new.trim_end())), "{body}");
    assert!(body.contains(r#"edited">1</span>"#) && body.contains(r#"edited">2</span>"#));
}
