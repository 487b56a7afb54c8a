#include "eval/calibration.h"

static const tg_calibrator *calibrator_for(bool multi_label) {
    return multi_label ? &tg_sigmoids : &tg_sharpness;
}

size_t tg_calibration_size(size_t classes, bool multi_label) {
    const tg_calibrator *calibrator = calibrator_for(multi_label);
    return calibrator->shared_size + calibrator->class_size * classes;
}

tg_status tg_fit_calibration(const tg_scored *scored, bool multi_label, float *parameters,
                             tg_error *error) {
    return calibrator_for(multi_label)->fit(scored, parameters, error);
}

float tg_calibrate(const tg_calibration *calibration, float *row, float known) {
    const tg_calibrator *calibrator = calibrator_for(calibration->multi_label);
    return calibrator->apply(calibration->parameters, row, calibration->classes, known);
}
