#!/bin/bash
# The suite on a machine with an NVIDIA GPU, under CUDA and NVIDIA's OpenCL, which CI cannot run.
#
#     tests/gpu.sh [package] [python] [c] [agreement] [sanitizer]        (default: all of them)
#
# It tests an existing build, $TRILOBE_BUILD. Compiling kernels takes most of the time, so jobs run
# side by side, each for at most $JOB_SECONDS. $CASES is the number of random chains in each suite,
# and $ONLY a pattern that picks some of the jobs. The package's tests need PyTorch and CuPy.
set -u
cd "$(dirname "$0")/.." || exit
export TRILOBE_BUILD=${TRILOBE_BUILD:-build} JOB_SECONDS=${JOB_SECONDS:-900}
export LOGS=$TRILOBE_BUILD/gpu-logs
tests=$TRILOBE_BUILD/tests
cases=${CASES:-40}
cores=$(env -u OMP_NUM_THREADS nproc)
pytest="OMP_NUM_THREADS=1 python3 -m pytest -v -rsf --tb=short -p no:benchmark"
pytest+=" --continue-on-collection-errors -n $(((cores + 1) / 2))"

list_c() {
    # These go first, before the package's tests have filled most of the card.
    for device in cuda opencl; do echo "TRILOBE_TEST_DEVICES=$device $tests/test_gpu_limits huge"; done
    for device in cuda opencl; do
        on="TRILOBE_TEST_DEVICES=$device $tests"
        for shard in 0 1 2; do
            echo "$on/test_gpu_resample all 60 420 $shard 3"
            echo "$on/test_gpu_filters all 2 2000 $shard 3"
        done
        echo "$on/test_gpu_bands all 40 200"
        # Only large images get tall tiles.
        for case in 0 1 2 4 6 7 8 17 18 19 21 22; do echo "$on/test_gpu_resample $case 39 3000"; done
        for part in tiles long; do echo "$on/test_gpu_limits $part"; done
        for first in 0 11 22; do
            echo "$on/test_batches 11 $first"
            echo "$on/test_frames 11 0 $first"
        done
        for name in gpu_run gpu_check gpu_faults gpu_process jpeg patches images threads streaming \
            allocations sources_and_sinks; do
            echo "$on/test_$name"
        done
        for level in ptx 1; do
            for shapes in basic "0 20 3000"; do
                echo "TRILOBE_GPU_PORTABLE=$level $on/test_gpu_resample $shapes"
            done
            echo "TRILOBE_GPU_PORTABLE=$level $on/test_frames 14"
        done
        echo "TRILOBE_GPU_PORTABLE=1 $on/test_gpu_filters basic 2"
    done
    echo "TRILOBE_TEST_DEVICES=cuda $tests/test_cuda"
    for name in opencl opencl_formats user_kernels; do
        echo "TRILOBE_TEST_DEVICES=opencl $tests/test_$name"
    done
}

list_agreement() {
    for suite in chain fused resize stencil blur warp threshold point move bands tone matched; do
        for device in cuda opencl; do
            echo "TRILOBE_TEST_DEVICES=$device $tests/test_agreement $suite $cases"
        done
    done
    echo "TRILOBE_TEST_DEVICES=cpu $tests/test_agreement"
}

list_package() {
    echo "TRILOBE_TEST_DEVICES='cpu cuda opencl' $pytest tests/package"
}

list_python() {
    echo "TRILOBE_TEST_DEVICES='cuda opencl' $pytest -k 'cuda or opencl' tests/python"
}

list_sanitizer() {
    for tool in memcheck racecheck; do
        check="TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 --tool $tool $tests"
        for shard in 0 1; do
            echo "$check/test_gpu_resample all 10 200 $shard 2"
            echo "$check/test_gpu_filters all 2 200 $shard 2"
        done
        for case in 0 2 17; do echo "$check/test_gpu_resample $case 6 3000"; done
        echo "$check/test_gpu_bands all 4 40"
        echo "TRILOBE_GPU_PORTABLE=ptx $check/test_gpu_resample basic 10 200"
    done
    echo "TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 $tests/test_agreement all 4"
    echo "TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 $tests/test_batches 12"
    echo "TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 $tests/test_patches 8"
    for tool in memcheck racecheck; do
        echo "TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 --tool $tool $tests/test_jpeg $((cases * 5))"
        echo "TRILOBE_TEST_DEVICES=cuda compute-sanitizer --error-exitcode 1 --tool $tool $tests/test_frames 14 150"
    done
}

run_job() {
    local log start=$SECONDS verdict
    log=$(mktemp "$LOGS/XXXXXX.log")
    echo "$1" >"$log"
    timeout "$JOB_SECONDS" bash -c "$1" >>"$log" 2>&1
    case $? in
    0) verdict=passed ;;
    77) verdict=skipped ;;
    124) verdict=UNFINISHED ;;
    *) verdict=FAILED ;;
    esac
    printf '%-10s %4d s  %s\n' "$verdict" $((SECONDS - start)) "${1//TRILOBE_TEST_DEVICES=/}"
    [ "$verdict" = passed ] || tail -n +2 "$log" | tail -n 12 | sed 's/^/    /'
    [ "$verdict" = passed ] || [ "$verdict" = skipped ]
}
export -f run_job

rm -rf "$LOGS" && mkdir -p "$LOGS"
[ $# -gt 0 ] || set -- package python c agreement sanitizer
for part; do "list_$part"; done | grep -E "${ONLY:-.}" |
    xargs -d '\n' -n 1 -P "$cores" bash -c 'run_job "$0"'
