#include "method/gtpm/corpus.h"

#include "base/memory.h"
#include "graph/graph.h"
#include "graph/succession.h"
#include "method/graph_texts.h"
#include "method/stored_settings.h"
#include "method/stored_vocabulary.h"

enum { PAPER_MIN_COUNT = 5, TEXTS_PER_MIN_COUNT = 250 };

static const char *const setting_names[] = {"language", "punctuation"};
static const tg_setting_list settings = {"lexicon", setting_names, TG_COUNT(setting_names)};

/* Unless min_count is set it is the paper's 5, or less for a corpus that would lose most words. */
static tg_word_limits word_limits(const tg_options *options, size_t texts) {
    tg_word_limits limits = tg_graph_word_limits(options);
    if (!limits.min_count)
        limits.min_count = TG_MIN(1 + texts / TEXTS_PER_MIN_COUNT, (size_t)PAPER_MIN_COUNT);
    return limits;
}

tg_status tg_gtpm_corpus_read(const tg_task *task, size_t labeled, tg_archive *archive,
                              tg_gtpm_corpus *out, tg_error *error) {
    const tg_options *options = task->options;
    size_t count = labeled + task->unlabeled_count;
    *out = (tg_gtpm_corpus){{options->language, options->punctuation}, .labeled = labeled};
    tg_lexicon *lexicon = &out->lexicon;
    tg_text *texts;
    TG_CHECK(tg_graph_texts(task, labeled, &texts, error));

    tg_status status;
    TG_TRY(TG_NEW(out->known, count, error));
    TG_TRY(tg_lexicon_learn(lexicon, texts, count, word_limits(options, count), options->stop_words,
                            task->threads, error));
    TG_TRY(tg_read_stems(lexicon, texts, count, task->threads, &out->texts, out->known, error));
    TG_TRY(tg_settings_store(&settings, options, archive, error));
    TG_TRY(tg_vocabulary_store(&lexicon->stop_words, archive, "stop_words", error));
    status = tg_vocabulary_store(&lexicon->stems, archive, "words", error);
done:
    free(texts);
    return status;
}

void tg_gtpm_corpus_free(tg_gtpm_corpus *corpus) {
    tg_lexicon_free(&corpus->lexicon);
    tg_stemmed_free(&corpus->texts);
    free(corpus->known);
}

tg_status tg_gtpm_graph(const tg_gtpm_corpus *corpus, bool directed, tg_csr *graph,
                        tg_error *error) {
    size_t words = corpus->lexicon.stems.count;
    size_t unlabeled = corpus->texts.documents.count - corpus->labeled;
    tg_lists sentences = tg_sentences_of(&corpus->texts, 0, corpus->labeled);
    TG_CHECK(tg_succession_add(graph, &sentences, words, directed, error));
    sentences = tg_sentences_of(&corpus->texts, corpus->labeled, unlabeled);
    return unlabeled ? tg_succession_add(graph, &sentences, words, directed, error) : TG_OK;
}

tg_status tg_lexicon_open(const tg_archive *archive, tg_lexicon *out, tg_error *error) {
    tg_options options;
    TG_CHECK(tg_settings_open(&settings, archive, &options, error));
    out->language = tg_archive_text(archive, "lexicon.language");
    out->punctuation = options.punctuation;
    TG_CHECK(tg_vocabulary_open(archive, "stop_words", &out->stop_words, error));
    return tg_vocabulary_open(archive, "words", &out->stems, error);
}
