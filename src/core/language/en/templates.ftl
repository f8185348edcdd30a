### The first text of each document. Fluent drops a final line break, so an empty string follows it.

template =
    .config =
        # The gate obeys the copy of this file on the base branch. Commented settings show the default or an example.
        schema = 1
        name = { $name }

        # language = "en"                  # or "es": of templates, verdicts and the pages that people read
        # trust = "optional"               # "required": the gate refuses to run without a policy
        # exempt_paths = ["docs/**"]       # may change with no delivery; under a policy, only the policy's list counts
        # require_proof = false            # true: each automated criterion is bound to a named test
        # require_isolated_review = false  # true: a review must say `isolated: true`
        # strict_criteria = true           # false: vague or unmeasurable wording does not block
        # review_rounds = 3                # the most reviews that one delivery may have; default: no limit
        # max_age_hours = 8                # warn when a delivery takes longer; default: never
        # strength_gate = "off"            # or "no-broken", "no-regression", "all-kept": what mutation must show
        # verify_timeout_minutes = 60
        { "" }

    .contract =
        # Architecture contract

        The rules that every delivery follows. A change to this file needs a new decision, approved by engineering.

        ## Conventions

        <!-- For people: the stack, the layers and what may depend on what. -->

        ## Rules

        The gate checks the lines of this block. Remove a `#` to switch a rule on.

        ```rules
        # No file may be at these paths:
        # forbid-path "**/*.pem"

        # No file at these paths may match the regular expression:
        # forbid-pattern "src/domain/**" "\bimport\s+requests\b"

        # The manifest may declare only these packages:
        # dependencies "package.json" react "@types/*"

        # Every plan must run exactly this command:
        # require-command "npm test"
        ```
        { "" }

    .decision =
        # { $id }: { $title }

        ## Context

        TBD: what calls for a decision.

        ## Decision

        TBD: what is decided, and how the contract changes.

        ## Consequences

        TBD: what becomes easier, and what harder.
        { "" }

    .spec =
        ---
        { $fields }---

        # { $title }

        <!-- `requirements` lists each requirement that this delivery adds, edits or removes in .countersign/specs/.
             `risk` is low, normal or high. `kind` is feature (the default), fix, chore, hotfix, revert or spec. -->

        ## Intent

        { $intent }

        ## Out of scope

        <!-- What a reader might expect here and will not get. -->

        ## Open questions

        <!-- One list item each. The spec cannot be approved until each is removed, or ticked with [x]. -->
        { "" }

    .from-folder =
        ---
        { $fields }---

        # { $title }

        <!-- Product signs this with the proposal and the specs in the folder that `from` names.
             Engineering signs plan.md with the folder's other files. -->
        { "" }

    .part =
        ---
        { $fields }---

        # { $title }

        <!-- A part inherits its parent's requirements, and edits none. `tasks` lists the parent's tasks that it delivers.
             It follows the parent's plan, unless it has a plan.md of its own. -->

        ## Intent

        { $intent }
        { "" }

    .plan =
        ---
        scope: { $scope }
        ---

        # Plan: { $title }

        <!-- `scope` lists the paths that this delivery may change, such as "src/**". `*` stays within a folder. -->

        ## Approach

        <!-- How the change is made, in a few sentences. -->

        ## Tasks

        <!-- Under each task, `Covers:` lists requirements, `Tests:` the criteria that a test checks,
             and `Manual:` those that a reviewer observes. -->

        ### T1: { $title }
        { $mapping }
        ## Final verification

        <!-- `Verify:` lists the commands to run from the project's root, each in backticks.
             `Report:` gives the test reports that they write, as paths or globs. Git must ignore those files.
             `Proof:` names the test that proves each criterion, as the report names it. -->

        Verify:
        { $commands }
        Report:
        { $reports }
        Proof:
        { $proof }

    .requirement =
        { "" }
        ### { $id }: { $title }

        The system SHALL TBD.

        <!-- Give each criterion of { $id } a level-4 heading and a new id. Put [manual] before the colon
             if no test can check it. State limits as numbers. -->

        #### { $criterion }: TBD

        - GIVEN TBD
        - WHEN TBD
        - THEN TBD
        { "" }

    .review =
        ---
        subject: { $subject }
        reviewer: TBD
        isolated: false
        ---

        # Review: { $title }

        <!-- Name yourself as `reviewer`. Set `isolated: true` only if you worked apart from whoever wrote the change. -->

        ## Criteria

        <!-- Replace each TBD with `PASS.` and a pointer, or with `FAIL.` and the reason. A pointer is a test that passed,
             `path:line` or `path::test`. For a manual criterion, write what you observed. -->

        { $verdicts }
        ## Findings

        <!-- One list item each, such as `F1 [minor]: The lifetime could be a named constant.`
             The severity is blocker, major, minor or nit. The first two block until marked as in `[major, resolved]`. -->
        { "" }

    .last-verdict = It was: { $verdict }

    .carried = These verdicts started as in the review by { $reviewer }: { $ids }.

    .intent = <!-- Who can do what once this lands, and why it matters. Two or three sentences. -->
