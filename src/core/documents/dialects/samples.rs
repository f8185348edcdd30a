//! A small spec in each dialect, for tests.

pub const KIRO: &str = "# Requirements Document

## Glossary

- **Loan**: a book that a reader has

## Requirements

### Requirement 1: Borrow

**User Story:** As a reader, I want to borrow a book.

#### Acceptance Criteria

1. WHEN a reader scans a book THEN the desk SHALL open a loan
   that lasts 21 days
2. IF the book is reserved THEN the desk SHALL refuse, and show:
   - who reserved it
   1. until when

<!-- 3. WHEN hidden THEN nothing -->

```text
4. WHEN fenced THEN nothing
```

**Notes:**
- Ask the librarian

### Requirement 2: Acceptance of returns

#### Acceptance Criteria

1. WHEN a book is returned THEN the desk SHALL close its loan
";

pub const SPEC_KIT: &str = "# Feature Specification: Loans

### User Story 1 - Borrow (Priority: P1)

**Acceptance Scenarios**:

1. **Given** a free book, **When** it is scanned,
   **Then** a loan opens
2. **Given** a reserved book, **When** it is scanned, **Then** it is refused

### Edge Cases

1. **Given** no power, **When** a book is scanned, **Then** what happens?

## Requirements

- **FR-001**: The desk MUST open loans
- **FR-001a**: As FR-001 says, for 21 days
- FR-009 is only mentioned

| Id | Limit |
|---|---|
| NFR-001 | A scan takes under 1 second |

## Success Criteria

- **SC-001**: Queues halve

## Out of Scope

- Fines
";

pub const OPEN_SPEC: &str = "# loans

## Requirements

### Requirement: Borrow

The desk SHALL open loans.

#### Scenario: Free book

- **WHEN** it is scanned
- **THEN** a loan opens

#### Scenario: Reserved book

- **WHEN** it is scanned
- **THEN** it is refused

### Requirement: Renew

#### Scenario: Once

- **THEN** it lasts 21 more days
";

pub const ON_SPEC: &str = "---
id: SPEC-7
title: Loans
status: Approved
refs: [LIB-1]
covers: [src/**]
criteria:
  - id: C1
    text: A scan opens a loan
    verify: test
    evidence: tests/loan.test.ts::opens a loan
  - id: C2
    text: A loan lasts 21 days
    verify: assertion
    evidence: src/loan.ts#DAYS = 21
  - text: The slip is legible
    verify: manual
non_goals: [Fines]
---
";

pub const SPEC_CHECK: &str = "# Loans

| ID | Statement |
|---|---|
| **R-01** | A scan MUST open a loan. |
| ~~**R-02**~~ | Fines MUST be charged. |

### C-01 `borrow(book)` returns a loan

## Tests

| ID | Test |
|---|---|
| **T-01** | Scan a book. (R-01) |

## Traceability

| R-01 | T-01 |

R-03 is only mentioned.
";

pub const JSON: &str = r#"{
  "title": "Loans",
  "requirements": [
    {"id": "R1", "text": "Borrow", "criteria": [
      {"id": "A1", "text": "A scan opens a loan", "tests": ["test_scan"]}
    ]}
  ],
  "criteria": ["A slip is printed"],
  "allowed_paths": ["src/**"]
}"#;

pub const LIVING: &str = "# loans\n\n### REQ-1: Borrow\n\nLoans open.\n\n#### AC-1: Scan\n\n- THEN a loan opens\n\n\
    Evidence: `test_scan`\n";
pub const LIST: &str =
    "# Slugs\n\nWhat must hold.\n\n- [ ] Spaces become dashes\n- [x] **AC-7**: Accents are dropped\n";
pub const ALL: [&str; 8] = [KIRO, SPEC_KIT, OPEN_SPEC, ON_SPEC, SPEC_CHECK, JSON, LIVING, LIST];
