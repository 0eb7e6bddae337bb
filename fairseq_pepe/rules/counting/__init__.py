"""How often a user took each rule where they could have.

A user has post-edited three rows:

    0  Mein Handy ist neu.    Mein Mobiltelefon ist neu.
    1  Das Handy klingelt.    Das Handy klingelt.
    2  Mein Handy ist weg.    Mein Smartphone ist weg.

The rule Handy -> Mobiltelefon has the *pattern* "Handy". Each past mt with that pattern is a
*chance*. Row 0 is a *take*, row 1 a *pass*, and row 2 neither. In new mt, such as "Mein Handy
piept", the pattern is a *match*. Rows 0 and 2 share the *context* "left" with it, which is "Mein".

A *source* is a sentence of src, with all the rows that translate it. It counts once, and goes by
the number of its last row. A *place* is a unit's number among texts that are laid end to end.

    experience   all that is known of some rows, and the one way in
    rows         their order, which need not be the one in which they came
    sites        their mt, and the patterns in it
    postings     where each word occurs
    chances      where each pattern occurs
    takes        where each rule was taken
    written      the words of their pe
    contexts     in which ways two places are alike
    evidence     the counts for each match
"""
