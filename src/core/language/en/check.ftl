### What the live check says at a forge.

check =
    .each-step = each step of this promotion was accepted
    .cannot-judge = could not judge: { $cause }
    .outage = could not judge: the desk cannot read the repository or follow its policy. Its log says why
    .no-base = could not judge: the remote has no branch { $base }
    .not-fetched = could not judge: the commit { $commit } could not be fetched
    .fetching = waiting for the request's commits
    .retired = no longer the head of an open request, so it is not checked any more
    .request-into = request { $number } into { $base }
