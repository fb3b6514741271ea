// Calls every function of the header, rightly and wrongly. It is also compiled as C++.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "maskwright.h"

#define OK(call) assert((call) == MW_STATUS_OK)
#define FAILS(call, status, words) assert((call) == (status) && strstr(mw_last_error(), words))
#define TEXT(literal) literal, sizeof literal - 1

enum { A, B, AB, END, SPECIAL };

static mw_vocabulary *test_vocabularies(void) {
    const char *tokens[] = {"a", "b", "ab", "<end>", "a"};
    const size_t lengths[] = {1, 1, 2, 5, 1};
    const uint32_t end = END, special = SPECIAL, unknown = 99;
    mw_vocabulary *vocabulary;
    FAILS(mw_vocabulary_new(tokens, lengths, 5, &unknown, 1, NULL, 0, 0, NULL, &vocabulary), MW_STATUS_BAD_VOCABULARY, "99");
    assert(vocabulary == NULL);
    FAILS(mw_vocabulary_new(tokens, NULL, 5, &end, 1, NULL, 0, 0, NULL, &vocabulary), MW_STATUS_BAD_ARGUMENT, "lengths");
    FAILS(mw_vocabulary_from_bytes((const uint8_t *)"{}", 2, NULL, &vocabulary), MW_STATUS_BAD_FILE, "not a vocabulary");
    FAILS(mw_vocabulary_from_tokenizer_json(TEXT("{}"), &end, 1, 0, NULL, &vocabulary), MW_STATUS_BAD_VOCABULARY, "model");
    OK(mw_vocabulary_from_tokenizer_json(TEXT("{\"model\": {\"type\": \"BPE\", \"vocab\": {\" a\": 0}, \"merges\": []}, "
                                              "\"decoder\": {\"type\": \"Sequence\", \"decoders\": [{\"type\": \"Fuse\"}, "
                                              "{\"type\": \"Strip\", \"content\": \" \", \"start\": 1, \"stop\": 0}]}}"),
                                         &end, 1, 40, NULL, &vocabulary));
    assert(mw_vocabulary_bitmask_words(vocabulary) == 2);

    mw_vocabulary *continuing, *ending;
    const uint32_t output[] = {A, A};
    uint8_t text[4];
    size_t length;
    OK(mw_vocabulary_continuing(vocabulary, &continuing));
    OK(mw_vocabulary_with_eos(vocabulary, output, 1, &ending));
    OK(mw_vocabulary_decode(vocabulary, output, 2, text, sizeof text, &length));
    assert(length == 3 && !memcmp(text, "a a", 3));
    OK(mw_vocabulary_decode(continuing, output, 2, text, sizeof text, &length));
    assert(length == 4);
    OK(mw_vocabulary_decode(ending, output, 2, text, sizeof text, &length));
    assert(length == 0);
    mw_vocabulary_free(continuing);
    mw_vocabulary_free(ending);
    FAILS(mw_vocabulary_from_gguf_file("absent.gguf", NULL, 0, NULL, &ending), MW_STATUS_BAD_VOCABULARY, "absent.gguf");
    mw_vocabulary_free(vocabulary);
    OK(mw_vocabulary_new(tokens, lengths, 5, &end, 1, &special, 1, 0, NULL, &vocabulary));
    return vocabulary;
}

static void test_compiling(void) {
    mw_options *options;
    mw_grammar *grammar;
    OK(mw_options_new(&options));
    FAILS(mw_options_set(options, "whitespace", "none"), MW_STATUS_BAD_ARGUMENT, "flexible");
    FAILS(mw_options_set(options, "colour", "red"), MW_STATUS_BAD_ARGUMENT, "colour");
    OK(mw_options_add_document(options, "colour.json", TEXT("{\"type\": \"string\", \"format\": \"colour\"}")));
    OK(mw_grammar_json_schema(TEXT("{\"$ref\": \"colour.json\"}"), options, &grammar));
    assert(strstr(mw_grammar_warning(grammar, 0), "colour") && !mw_grammar_warning(grammar, 1));
    mw_grammar_free(grammar);

    OK(mw_options_set(options, "start", "top"));
    OK(mw_grammar_lark(TEXT("top: \"a\""), options, &grammar));
    mw_grammar_free(grammar);
    OK(mw_grammar_gbnf(TEXT("root ::= \"a\""), NULL, &grammar));
    mw_grammar_free(grammar);
    OK(mw_grammar_choice(NULL, 0, NULL, &grammar));
    assert(mw_grammar_is_unsatisfiable(grammar));
    mw_grammar_free(grammar);

    FAILS(mw_grammar_regex(TEXT("a("), NULL, &grammar), MW_STATUS_INVALID, "^");
    FAILS(mw_grammar_regex(TEXT("(a)\\1"), NULL, &grammar), MW_STATUS_UNSUPPORTED, "reference");
    FAILS(mw_grammar_regex(TEXT("\xff"), NULL, &grammar), MW_STATUS_BAD_ARGUMENT, "UTF-8");
    FAILS(mw_grammar_regex(TEXT("a"), NULL, NULL), MW_STATUS_BAD_ARGUMENT, "out");
    const char *choices[] = {"ab", "b"};
    OK(mw_options_set(options, "source_bytes", "2"));
    FAILS(mw_grammar_choice(choices, 2, options, &grammar), MW_STATUS_LIMIT, "source_bytes");
    mw_options_cancel(options);
    FAILS(mw_grammar_choice(choices, 1, options, &grammar), MW_STATUS_CANCELLED, "cancelled");
    mw_options_free(options);
}

static void test_strings(void) {
    mw_options *options;
    mw_grammar *content, *grammar;
    const char *bans[] = {"damn", " "};
    FAILS(mw_grammar_text(bans, 2, UINT32_MAX, NULL, &content), MW_STATUS_INVALID, "blank");
    OK(mw_grammar_text(bans, 1, 5, NULL, &content));
    mw_grammar_free(content);
    FAILS(mw_grammar_substring(TEXT("one two"), "line", NULL, &content), MW_STATUS_BAD_ARGUMENT, "character");
    OK(mw_grammar_substring(TEXT("one two"), NULL, NULL, &content));
    OK(mw_options_new(&options));
    OK(mw_options_add_string(options, "", content));
    mw_grammar_free(content);
    OK(mw_grammar_json_schema(TEXT("{\"const\": \"on\"}"), options, &grammar));
    assert(mw_grammar_is_unsatisfiable(grammar));
    mw_grammar_free(grammar);
    mw_options_free(options);
}

static mw_grammar *test_saving(void) {
    mw_grammar *compiled, *loaded;
    size_t length;
    OK(mw_grammar_regex(TEXT("ab(a|b)"), NULL, &compiled));
    OK(mw_grammar_to_bytes(compiled, NULL, 0, &length));
    uint8_t *bytes = (uint8_t *)malloc(length + 1);
    OK(mw_grammar_to_bytes(compiled, bytes + 1, length, &length));
    FAILS(mw_grammar_from_bytes(bytes + 1, length - 1, &loaded), MW_STATUS_BAD_FILE, "cut short");
    OK(mw_grammar_from_bytes(bytes + 1, length, &loaded));
    free(bytes);
    mw_grammar_free(compiled);
    return loaded;
}

static void test_matching(mw_matcher *matcher) {
    uint32_t rows[4], forced[4];
    const uint32_t draft[] = {AB, AB, END};
    size_t count;
    FAILS(mw_matcher_fill_bitmask(matcher, rows, 2), MW_STATUS_BAD_ARGUMENT, "needs 1");
    FAILS(mw_matcher_fill_bitmask(NULL, rows, 1), MW_STATUS_BAD_ARGUMENT, "matcher");
    FAILS(mw_matcher_accept_token(matcher, SPECIAL), MW_STATUS_REJECTED, "4");
    assert(mw_matcher_allows_token(matcher, A) && !mw_matcher_allows_token(matcher, B));
    OK(mw_matcher_forced_tokens(matcher, forced, 4, &count));
    assert(count == 1 && forced[0] == AB);
    OK(mw_matcher_validate_tokens(matcher, draft, 3, &count));
    assert(count == 1);
    OK(mw_matcher_fill_draft_bitmasks(matcher, draft, 3, rows, 1, &count));
    assert(count == 1 && rows[0] == (1 << A | 1 << AB) && rows[1] == (1 << A | 1 << B) && !rows[2] && !rows[3]);

    OK(mw_matcher_accept_token(matcher, AB));
    OK(mw_matcher_accept_token(matcher, B));
    OK(mw_matcher_accept_token(matcher, END));
    OK(mw_matcher_rollback(matcher, 1));
    assert(mw_matcher_is_complete(matcher) && !mw_matcher_is_finished(matcher));
    FAILS(mw_matcher_rollback(matcher, 3), MW_STATUS_BAD_ARGUMENT, "only 2");
}

static void test_batches(mw_grammar *grammar, mw_vocabulary *vocabulary, mw_matcher *complete) {
    mw_options *options;
    mw_workers *workers;
    mw_matcher *fresh;
    OK(mw_options_new(&options));
    OK(mw_options_set(options, "threads", "1"));
    OK(mw_workers_new(options, &workers));
    OK(mw_workers_warm_up(workers, grammar, vocabulary));
    OK(mw_matcher_fork(complete, &fresh));
    OK(mw_matcher_reset(fresh));
    mw_matcher *matchers[] = {fresh, NULL, complete, fresh};
    uint32_t rows[] = {0, 9, 0, 0};
    FAILS(mw_workers_fill_bitmasks(workers, matchers, 4, rows, 1), MW_STATUS_BAD_ARGUMENT, "twice");
    OK(mw_workers_fill_bitmasks(workers, matchers, 3, rows, 1));
    assert(rows[0] == (1 << A | 1 << AB) && rows[1] == 9 && rows[2] == 1 << END);

    uint16_t half[] = {1, 1}, brain[] = {1, 1};
    OK(mw_apply_bitmask_f16(half, 2, rows, 1));
    OK(mw_apply_bitmask_bf16(brain, 2, rows, 1));
    assert(half[A] == 1 && half[B] == 0xFC00 && brain[A] == 1 && brain[B] == 0xFF80);
    mw_matcher_free(fresh);
    mw_workers_free(workers);
    mw_options_free(options);
}

static void test_composition(const mw_vocabulary *vocabulary) {
    enum { COUNT = 7 };
    mw_grammar *made[COUNT], *refused;
    const mw_grammar *const *parts = (const mw_grammar *const *)made;
    const char *marker = "b";
    OK(mw_grammar_marker("a", NULL, &made[0]));
    OK(mw_grammar_until("b", NULL, &made[1]));
    OK(mw_grammar_sequence(parts, 2, NULL, &made[2]));
    OK(mw_grammar_alternatives(parts, 2, NULL, &made[3]));
    OK(mw_grammar_repeat(made[0], 1, 2, NULL, &made[4]));
    OK(mw_grammar_repeat(made[0], 1, UINT32_MAX, NULL, &made[5]));
    OK(mw_grammar_free_text(&marker, parts, 1, NULL, &made[6]));
    FAILS(mw_grammar_repeat(NULL, 0, 1, NULL, &refused), MW_STATUS_BAD_ARGUMENT, "part");
    FAILS(mw_grammar_marker("", NULL, &refused), MW_STATUS_INVALID, "empty");

    const uint32_t draft[] = {A, A, A, B, B};
    const size_t taken[COUNT] = {1, 4, 4, 4, 2, 3, 4};
    for (size_t index = 0, accepted; index < COUNT; index++) {
        mw_matcher *matcher;
        OK(mw_matcher_new(made[index], vocabulary, 0, &matcher));
        OK(mw_matcher_validate_tokens(matcher, draft, 5, &accepted));
        assert(accepted == taken[index]);
        mw_matcher_free(matcher);
        mw_grammar_free(made[index]);
    }
}

static void test_tools(void) {
    const char chat[] = "{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}"
                        "<call>{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}<end>{% endfor %}";
    mw_tools *tools;
    mw_grammar *grammar;
    char reply[100] = {0};
    size_t length;
    OK(mw_grammar_structural_tag(TEXT("{\"format\": {\"type\": \"any_text\"}}"), NULL, &grammar));
    mw_grammar_free(grammar);
    FAILS(mw_tools_new(TEXT("[]"), TEXT("Hello"), NULL, NULL, &tools), MW_STATUS_UNSUPPORTED, "cannot be learned");
    OK(mw_tools_new(TEXT("[{\"name\": \"rest\"}]"), TEXT(chat), "{\"end_tokens\": [\"<end>\"]}", NULL, &tools));
    OK(mw_tools_grammar(tools, &grammar));
    mw_grammar_free(grammar);
    OK(mw_tools_parse(tools, TEXT("<call>rest{}"), reply, sizeof reply - 1, &length));
    assert(strlen(reply) == length && strstr(reply, "\"name\":\"rest\",\"arguments\":{}"));
    FAILS(mw_tools_parse(tools, TEXT("<call>run{}"), NULL, 0, &length), MW_STATUS_REJECTED, "no such tool");
    mw_tools_free(tools);
}

int main(void) {
    assert(strchr(mw_version(), '.') && !*mw_last_error());
    test_compiling();
    test_strings();
    test_tools();
    mw_vocabulary *vocabulary = test_vocabularies();
    test_composition(vocabulary);
    mw_grammar *grammar = test_saving();
    mw_matcher *matcher;
    FAILS(mw_matcher_new(grammar, vocabulary, 1, &matcher), MW_STATUS_BAD_ARGUMENT, "max_tokens");
    uint32_t mask;
    OK(mw_matcher_new(grammar, vocabulary, 2, &matcher));
    OK(mw_matcher_fill_bitmask(matcher, &mask, 1));
    assert(mask == 1 << AB && mw_matcher_was_steered(matcher));
    mw_matcher_free(matcher);
    mw_grammar *limited;
    OK(mw_grammar_limited(grammar, 2, NULL, &limited));
    OK(mw_matcher_new_with(limited, vocabulary, 0, NULL, &matcher));
    OK(mw_matcher_fill_bitmask(matcher, &mask, 1));
    assert(mask == 1 << AB && mw_matcher_was_steered(matcher) && !mw_matcher_was_decided(matcher));
    mw_matcher_free(matcher);
    mw_grammar_free(limited);
    OK(mw_matcher_new(grammar, vocabulary, 0, &matcher));
    test_matching(matcher);
    assert(!mw_matcher_was_steered(matcher) && !mw_matcher_was_narrowed(matcher));
    test_batches(grammar, vocabulary, matcher);

    mw_grammar_free(grammar);
    mw_vocabulary_free(vocabulary);
    OK(mw_matcher_accept_token(matcher, END));
    mw_matcher_free(matcher);
    mw_matcher_free(NULL);
    return EXIT_SUCCESS;
}
