/* Cleaning, the vectors of GTPM, and the class profiles of gtpm-class. */
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "kernel/cpu.h"
#include "method/gtpm/blend.h"
#include "method/gtpm/embedding.h"
#include "method/gtpm/profiles.h"
#include "support/check.h"

#define TEXT(literal) ((tg_text){literal, sizeof(literal) - 1})

/* ---- Cleaning ---- */

/* Learns a lexicon from `text`, and checks its stems, with "|" after each sentence. */
static void assert_cleans(tg_lexicon lexicon, bool stop_words, const char *source,
                          const char *expected) {
    tg_text text = {source, strlen(source)};
    tg_stemmed stemmed;
    char found[256] = "";
    assert_ok(
        tg_lexicon_learn(&lexicon, &text, 1, (tg_word_limits){1}, stop_words, 1, &test_error));
    assert_ok(tg_read_stems(&lexicon, &text, 1, 1, &stemmed, NULL, &test_error));
    tg_lists sentences = tg_sentences_of(&stemmed, 0, 1);
    for (size_t s = 0; s < sentences.count; s++)
        for (size_t at = 0, size = tg_list_size(&sentences, s); at < size; at++) {
            tg_text stem = tg_vocabulary_string(&lexicon.stems, (size_t)tg_list(&sentences, s)[at]);
            size_t used = strlen(found);
            snprintf(found + used, sizeof found - used, "%.*s%c", (int)stem.size, stem.data,
                     at + 1 < size ? ' ' : '|');
        }
    assert_string_equal(found, expected);
    tg_stemmed_free(&stemmed);
    tg_lexicon_free(&lexicon);
}

static void cleans_stems_and_splits_sentences(void **state) {
    (void)state;
    const char *text = "The cats were running, not sleeping. It is! Why connections?";
    assert_cleans((tg_lexicon){"english"}, true, text, "cat run not sleep|connect|");
    assert_cleans((tg_lexicon){"en", true}, true, text, "cat run , not sleep .|!|connect ?|");
    assert_cleans((tg_lexicon){"english"}, false, "The cats. It", "the cat|it|");
    assert_cleans((tg_lexicon){"none"}, false, "Cats running。猫", "cats running|猫|");
    assert_cleans((tg_lexicon){"german"}, false, "Häuser Katzen", "haus katz|");
    assert_cleans((tg_lexicon){"english"}, true, "", "");
    assert_fails(tg_lexicon_learn(&(tg_lexicon){"klingon"}, NULL, 0, (tg_word_limits){1}, true, 1,
                                  &test_error),
                 TG_ERROR_ARGUMENT, "french");
}

static void other_languages_stop_their_commonest_words(void **state) {
    (void)state;
    char text[1024] = "";
    for (int i = 0; i < 120; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "de w%d ", i);
    tg_lexicon lexicon = {"french"};
    assert_ok(tg_lexicon_learn(&lexicon, &(tg_text){text, strlen(text)}, 1, (tg_word_limits){1},
                               true, 1, &test_error));
    assert_int_equal(lexicon.stop_words.count, 1);
    assert_int_equal(tg_vocabulary_find(&lexicon.stems, TEXT("de")), TG_UNKNOWN);
    assert_int_equal(lexicon.stems.count, 120);
    tg_lexicon_free(&lexicon);
}

/* ---- Vectors ---- */

enum { WIDTH = 16 };

/* Learns from the paper's four documents, with no labels; the last `unlabeled` extend the graph. */
static tg_archive *embed_paper(const char *settings, size_t unlabeled, tg_gtpm_embedding *out) {
    const tg_text texts[] = {TEXT("w1 w2 w3"), TEXT("w4 w2 w3 w5 w4"), TEXT("w6 w5 w4 w3"),
                             TEXT("w6 w1 w3 w5 w4")};
    tg_options options;
    tg_options_init(&options);
    tg_options_preset(&options, "walk_length=3");
    tg_options_preset(&options, settings);
    tg_task task = {texts, 4 - unlabeled, 0, unlabeled, .options = &options, .threads = 1};
    tg_archive *archive;
    assert_ok(tg_archive_new("paper", &archive, &test_error));
    assert_ok(tg_gtpm_embedding_fit(&task, archive, &test_error));
    assert_ok(tg_gtpm_embedding_open(archive, out, &test_error));
    assert_int_equal(out->width, WIDTH);
    return archive;
}

static const float *word_vector(const tg_gtpm_embedding *embedding, tg_text word) {
    return embedding->word_vectors +
           WIDTH * (size_t)tg_vocabulary_find(&embedding->lexicon.stems, word);
}

static void a_text_pools_its_known_words(void **state) {
    (void)state;
    const char *settings[] = {"walk_pooling=mean", "walk_pooling=max", "walk_pooling=tfidf"};
    const tg_text texts[] = {TEXT("w1 the w5 unseen w1"), TEXT(""), TEXT("the unseen")};
    for (size_t s = 0; s < TG_COUNT(settings); s++) {
        tg_gtpm_embedding embedding;
        tg_archive *archive = embed_paper(settings[s], 0, &embedding);
        float vectors[3][WIDTH], known[3];
        assert_ok(tg_gtpm_embed(&embedding, texts, 3, 2, vectors[0], known, &test_error));
        const float *w1 = word_vector(&embedding, TEXT("w1"));
        const float *w5 = word_vector(&embedding, TEXT("w5"));
        double a = (1 + log(2)) * log(4.0 / 2), b = log(4.0 / 3);
        for (size_t i = 0; i < WIDTH; i++) {
            double centre = embedding.centre[i];
            double expected[] = {(2 * w1[i] + w5[i]) / 3, fmaxf(w1[i], w5[i]),
                                 (a * (w1[i] - centre) + b * (w5[i] - centre)) / hypot(a, b)};
            assert_near(vectors[0][i], expected[s], 1e-6);
            assert_near(fabsf(vectors[1][i]) + fabsf(vectors[2][i]), 0, 0);
        }
        assert_near(known[0], 0.75, 0);
        assert_near(known[1] + known[2], 0, 0);
        tg_archive_free(archive);
    }
}

static void unlabelled_texts_extend_the_graph(void **state) {
    (void)state;
    tg_gtpm_embedding whole, extended;
    tg_archive *one = embed_paper("", 0, &whole), *other = embed_paper("", 2, &extended);
    assert_int_equal(extended.lexicon.stems.count, 6);
    assert_memory_equal(whole.word_vectors, extended.word_vectors, sizeof(float[6][WIDTH]));
    tg_archive_free(one);
    tg_archive_free(other);
}

static void fresh_walks_agree_with_stored_ones_in_any_batch(void **state) {
    (void)state;
    tg_gtpm_embedding embedding;
    tg_archive *archive = embed_paper("walks_from=occurrence walks=20000", 0, &embedding);
    const tg_text texts[] = {TEXT("w2 w6"), TEXT("w1 w5 w1")};
    float together[2][WIDTH], alone[WIDTH], distance = 0;
    assert_ok(tg_gtpm_embed(&embedding, texts, 2, 2, together[0], NULL, &test_error));
    assert_ok(tg_gtpm_embed(&embedding, texts + 1, 1, 1, alone, NULL, &test_error));
    assert_memory_equal(alone, together[1], sizeof alone);
    const float *w1 = word_vector(&embedding, TEXT("w1")),
                *w5 = word_vector(&embedding, TEXT("w5"));
    for (size_t i = 0; i < WIDTH; i++)
        distance += fabsf(alone[i] - (2 * w1[i] + w5[i]) / 3);
    assert_true(distance > 1e-4 && distance < 0.05);
    tg_archive_free(archive);
}

/* ---- Class profiles ---- */

enum { TEXTS = 4, NODES = 4, CLASSES = 2 };

/* Three words and the node that every text holds. The last text is left out. */
static const float weights[TEXTS][NODES] = {
    {0.8F, 0.6F, 0, 1}, {1, 0, 0, 1}, {0, 0.6F, 0.8F, 1}, {0.6F, 0, 0.8F, 1}};
static const float labels[TEXTS][CLASSES] = {{1, 0}, {1, 0}, {0, 1}, {0, 0}};
static float profiles[NODES][CLASSES];

static int count_profiles(void **state) {
    static tg_evidence evidence;
    tg_csr texts;
    tg_device *device;
    assert_ok(tg_csr_new(TEXTS, NODES, (size_t)TEXTS * NODES, &texts, &test_error));
    for (size_t d = 0; d < TEXTS; d++) {
        tg_csr_begin_row(&texts, d);
        for (size_t n = 0; n < NODES; n++)
            if (weights[d][n] > 0)
                tg_csr_append(&texts, d, n, weights[d][n]);
    }
    assert_ok(tg_cpu_open(TG_ISA_AVX512, 1, &device, &test_error));
    assert_ok(tg_evidence_new(device, texts, CLASSES, &evidence, &test_error));
    memcpy(evidence.labels, labels, sizeof labels);
    tg_count_profiles(&evidence, 2, profiles[0]);
    *state = &evidence;
    return 0;
}

static int free_profiles(void **state) {
    tg_evidence *evidence = *state;
    tg_evidence_free(evidence);
    tg_csr_free(&evidence->texts);
    tg_device_close(evidence->device);
    return 0;
}

static void profiles_are_smoothed_counts(void **state) {
    const tg_evidence *evidence = *state;
    /* The classes hold 5 and 3 nodes, and each has one more imagined. */
    const double expected[NODES] = {3.2 / 4, 2.2 / 4, 1.2 / 3, 0.6};
    double gains[NODES];
    for (size_t n = 0; n < NODES; n++) {
        double p = expected[n];
        assert_near(profiles[n][0], p, 1e-6);
        assert_near(profiles[n][1], 1 - p, 1e-6);
        gains[n] = pow(pow(p * log(p / 0.6) + (1 - p) * log((1 - p) / 0.4), 0.35) + 0.02, 2);
    }
    assert_near(evidence->gain[0] / evidence->gain[2], gains[0] / gains[2], 1e-4);
}

static void a_walk_gives_the_expected_mask(void **state) {
    /* 0 -> 1 or 2, and 1 -> 2, which is a dead end. */
    tg_csr steps = {3, 3, (size_t[]){0, 2, 3, 3}, (int32_t[]){1, 2, 2}, (float[]){0.25F, 0.75F, 1}};
    float scratch[2 * NODES * CLASSES], masks[NODES][CLASSES], walked[NODES][CLASSES];
    tg_walk_profiles(*state, profiles[0], &steps, 0, scratch, masks[0]);
    tg_walk_profiles(*state, profiles[0], &steps, 2, scratch, walked[0]);
    for (size_t c = 0; c < CLASSES; c++) {
        assert_near(masks[0][c] - masks[1][c], sqrtf(profiles[0][c]) - sqrtf(profiles[1][c]), 1e-6);
        assert_near(2.4 * masks[0][c] + 1.2 * masks[1][c] + 1.6 * masks[2][c], 0, 1e-6);
        double one_step = 0.25 * masks[1][c] + 0.75 * masks[2][c], two_steps = 0.25 * masks[2][c];
        assert_near(walked[0][c], masks[0][c] / 2 + one_step / 4 + two_steps / 4, 1e-6);
    }
}

/* At the optimum, ridge x table = G Z' (centred labels - Z table) over the texts that are used. */
static void corrected_profiles_solve_the_ridge_regression(void **state) {
    const tg_evidence *evidence = *state;
    const double means[CLASSES] = {2.0 / 3, 1.0 / 3};
    float table[NODES][CLASSES];
    tg_correct_profiles(*state, 0.5F, 6, table[0]);
    for (size_t c = 0; c < CLASSES; c++) {
        double pull[NODES] = {0};
        for (size_t d = 0; d < 3; d++) {
            double residual = labels[d][c] - means[c];
            for (size_t n = 0; n < NODES; n++)
                residual -= weights[d][n] * table[n][c];
            for (size_t n = 0; n < NODES; n++)
                pull[n] += weights[d][n] * residual;
        }
        for (size_t n = 0; n < NODES; n++)
            assert_near(0.5 * table[n][c], evidence->gain[n] * pull[n], 1e-5);
    }
    assert_true(table[0][0] > 0 && table[2][1] > 0);
}

static void transitions_are_the_diagonal_of_the_class_matrix(void **state) {
    (void)state;
    const float words[][CLASSES] = {{1, 0}, {0, 1}}, shares[] = {0.5F, 0.5F};
    float scratch[CLASSES], stays[CLASSES];
    /* Class 0 stays twice in three steps, and class 1 never in one; each has an imagined step. */
    tg_class_transitions((int32_t[]){0, 0, 0, 1, 0}, 5, words[0], shares, CLASSES, scratch, stays);
    assert_near(stays[0], (2 + 0.25) / 3.5 - 0.5, 1e-6);
    assert_near(stays[1], (0 + 0.25) / 1.5 - 0.5, 1e-6);
    tg_class_transitions(NULL, 0, words[0], shares, CLASSES, scratch, stays);
    assert_near(stays[0], 0, 0);
}

enum { DRAWS = 4000 };

static void the_blend_recovers_the_weights_that_drew_the_labels(void **state) {
    (void)state;
    static float scores[TG_VIEWS][DRAWS][CLASSES], logits[DRAWS][CLASSES];
    static size_t start[DRAWS + 1];
    static int32_t ids[DRAWS];
    const double truth[TG_VIEWS] = {1.5, 0.5, 0, -1}, true_bias = 0.7;
    tg_views views = {DRAWS, CLASSES, .labels = &(tg_lists){DRAWS, start, ids}};
    tg_random random = {3};
    for (size_t d = 0; d < DRAWS; d++) {
        double margin = true_bias;
        for (int v = 0; v < TG_VIEWS; v++) {
            scores[v][d][1] = (float)tg_random_normal(&random);
            margin += truth[v] * scores[v][d][1];
            views.scores[v] = scores[v][0];
        }
        ids[d] = tg_random_uniform(&random) < 1 / (1 + exp(-margin));
        start[d + 1] = d + 1;
    }
    double fitted[TG_VIEWS];
    float bias[CLASSES];
    assert_ok(tg_fit_blend(&views, fitted, bias, logits[0], &test_error));
    for (int v = 0; v < TG_VIEWS; v++)
        assert_near(fitted[v], truth[v], 0.15);
    assert_near(bias[1] - bias[0], true_bias, 0.15);
}

static void guesses_keep_the_order_of_the_scores_and_meet_the_shares(void **state) {
    (void)state;
    static float scores[DRAWS][CLASSES];
    float scratch[2 * CLASSES];
    for (size_t d = 0; d < DRAWS; d++)
        scores[d][0] = (float)d; /* every text leans to class 0 */
    tg_guess_labels(scores[0], DRAWS, CLASSES, (float[]){0.3F, 0.7F}, scratch);
    double total = 0;
    for (size_t d = 0; d < DRAWS; d++) {
        assert_near(scores[d][0] + scores[d][1], 1, 1e-6);
        total += scores[d][0];
    }
    assert_near(total / DRAWS, 0.3, 0.03);
    assert_true(scores[0][0] < 0.1 && scores[DRAWS - 1][0] > 0.9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleans_stems_and_splits_sentences),
        cmocka_unit_test(other_languages_stop_their_commonest_words),
        cmocka_unit_test(a_text_pools_its_known_words),
        cmocka_unit_test(unlabelled_texts_extend_the_graph),
        cmocka_unit_test(fresh_walks_agree_with_stored_ones_in_any_batch),
        cmocka_unit_test(profiles_are_smoothed_counts),
        cmocka_unit_test(a_walk_gives_the_expected_mask),
        cmocka_unit_test(corrected_profiles_solve_the_ridge_regression),
        cmocka_unit_test(transitions_are_the_diagonal_of_the_class_matrix),
        cmocka_unit_test(the_blend_recovers_the_weights_that_drew_the_labels),
        cmocka_unit_test(guesses_keep_the_order_of_the_scores_and_meet_the_shares),
    };
    return cmocka_run_group_tests(tests, count_profiles, free_profiles);
}
