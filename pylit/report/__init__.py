"""Everything that a run prints or writes, made from the scheduler's events.

`cli/_output_flags.py` picks a consumer of events for each output that the user asked for:

    the terminal                            console.py, and summary.py at the end
    -o                                      result_file.py, which also reads such files back
    --xunit-xml-output                      xunit.py
    --resultdb-output, --time-trace-output  lit_json.py
    --html, --github                        html/ and github/

They all explain a failure in the same words, which come from explain.py.
"""
