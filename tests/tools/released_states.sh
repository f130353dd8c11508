#!/bin/bash
# States that release 0.1.0 saved resume with the samples and labels that it went on with: as they
# are, or with the option that their error names. With $RELEASED set to that release's command,
# this prints released_states.txt anew.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
images=(--transform 'CenterCrop(1)')

# A tar's identity has its members' sizes, so no encoder may choose them.
make_files() {
    local name
    for name; do
        mkdir -p "$(dirname "$name")"
        printf 'P5 1 1 255\nx' >"$name"
    done
}

# make_tar TAR MEMBERS...: each is an image's name, or NAME=TEXT.
make_tar() {
    local tar=$1 member names=()
    for member in "${@:2}"; do
        names+=("${member%=*}")
        make_files "members/${member%=*}"
        [[ $member != *=* ]] || echo "${member#*=}" >"members/${member%=*}"
    done
    mkdir -p "$(dirname "$tar")"
    tar -cf "$tar" -C members "${names[@]}"
}

make_files set/train/{a,b,c}/{1,2,3}.pgm set/val/{a,c}/{4,5,6}.pgm set/test/{a,b}/{7,8,9}.pgm
make_files cased/train/{cat,dog}/{1,2,3}.pgm cased/val/{Dog,cat}/{4,5,6}.pgm
make_files tiny/train/{a,b}/1.pgm tiny/val/images/{1..6}.pgm
make_files segmented/{images,masks}/{1..3}.pgm loose/{a,b}/{1..3}.pgm loose/0.pgm
make_files unmounted/{a,c}/{1..3}.pgm
ln -s nowhere unmounted/b
make_files saved/{a,b}/{1.pgm,2.pnm,3.pgm} phone/{a,b}/{1.pgm,2.heic,3.pgm}
printf '%s\n' path,label set/train/{a/1.pgm\,ant,b/1.pgm\,bee,c/1.pgm\,cow} >train.csv
printf '%s\n' path,label set/val/a/{4,5,6}.pgm,ant set/val/c/{4,5,6}.pgm,cow >val.csv
printf '%s\n' path,label set/train/{a,b,c}/{1,2,3}.pgm,{car,bus} >boxes.csv
printf '%s\n' path,label set/train/{a/{1,2,3}.pgm\,x,{b,c}/{1,2,3}.pgm\,y} >once.csv
printf '%s\n' path,label set/val/a/{4,5,6}.pgm,{ant,cow} set/val/c/{4,5,6}.pgm,cow >valid.csv
printf '%s\n' label a c >headed.txt
seq 40 >series.csv
printf '%s\n' label,u,v {0,1,2},{4,5.5},7 >digits.csv
printf '%s\n' path,label,split set/train/{a,b}/{1,2,3}.pgm,1.5,{train,test} >splits.csv
(echo ,0 && printf '%s\n' set/train/{a,b}/{1,2,3}.pgm | nl -v 0 -w 1 -s ,) >numbered.csv
printf '{"path": "%s", "label": "x", "w": NaN}\n' set/train/{a,b}/{1,2,3}.pgm >rows.jsonl
make_tar trees/train.tar {a,b,c}/1.pgm
make_tar trees/val.tar {a,c}/{4,5,6}.pgm
for shard in mixed/{train-0,train-1,val-0} gap/s-{0,1,3} whole/s-{0,1,2}; do
    make_tar "$shard.tar" {k,l}.pgm k.cls=1 l.cls=0
done
make_tar saved.tar {a,b}/{1.pgm,2.pnm,3.pgm}
make_tar views.tar k{1..3}.{input,output}.pgm
make_tar json.tar part{0,1}/k{1..3}.{pgm,json=1}
make_tar class.tar k{3..1}.{pgm,class=2} l{1..3}.{pgm,class=1}
make_tar cls2.tar part{0,1}/k{1..3}.{pgm,cls2=2}
ln -s nowhere members/linked
tar -cf links.tar -C members {a,c}/{4,5,6}.pgm linked

# digest COMMAND...: of the samples that a dump resumes with.
digest() {
    rm -rf rest
    exits 0 "$@" --resume state --out rest
    { value path rest/samples.jsonl && cat rest/*.npy; } | cksum | cut -d ' ' -f 1
}

# resumes NAME 'FLAG VALUE...' ARGUMENTS...: each flag is named by the error that comes without it.
resumes() {
    local name=$1 flags saved expected
    read -ra flags <<<"$2"
    local run=("${@:3}" --device cpu --shuffle --seed 5 --batch 2)
    rm -f state
    if [[ ${RELEASED-} ]]; then
        exits 0 "$RELEASED" bench "${run[@]}" --batches 1 --save-state state
        echo "$name $(digest "$RELEASED" dump "${run[@]}") $(base64 -w 0 state)"
        return
    fi
    read -r _ expected saved < <(grep "^$name " "$srcdir/tests/tools/released_states.txt")
    base64 -d <<<"$saved" >state
    for ((at = 0; at < ${#flags[@]}; at += 2)); do
        exits 1 pinfeed bench "${run[@]}" --resume state
        has err "${flags[@]:at:2}"
        run+=("${flags[@]:at:2}")
    done
    same "$name $(digest pinfeed dump "${run[@]}")" "$name $expected"
}

resumes training '' set/train "${images[@]}"
resumes lacks-the-last-class '' set/test "${images[@]}"
resumes listed '' set/val --classes set/train "${images[@]}"
resumes split-folder '' set/train --split 0:0.8 --stratify "${images[@]}"
resumes split-manifest '' once.csv --split 0.2:1 "${images[@]}"
resumes split-rows '' series.csv --split 0.8:1
resumes shards '' whole "${images[@]}"

resumes lacks-a-class '--classes own' set/val "${images[@]}"
resumes joined '--classes own' set/val --concat set/test --split 0:0.8 "${images[@]}"
resumes manifest '--classes own' val.csv "${images[@]}"
resumes tree '--classes own' trees/val.tar "${images[@]}"
resumes overlap '--classes own' cased/val "${images[@]}"
resumes one-class '--classes own' tiny/val "${images[@]}"
resumes splits '--classes own' set "${images[@]}"
resumes masks '--classes own' segmented "${images[@]}"
resumes loose '--classes own' loose "${images[@]}"
resumes lost-class '--classes own' unmounted "${images[@]}"
resumes heading --allow-empty-classes set/val --classes headed.txt "${images[@]}"
resumes mixed '--classes own' mixed "${images[@]}"
resumes gap '--classes own' gap "${images[@]}"
resumes links '--classes own' links.tar "${images[@]}"

resumes saved '--extensions imagefolder' saved "${images[@]}"
resumes saved-tar '--extensions imagefolder' saved.tar "${images[@]}"
resumes phone '--extensions imagefolder' phone "${images[@]}"

resumes windows '--split-by sample' series.csv --window 3 --split 0.8:1
resumes repeats '--split-by sample' boxes.csv --split 0:0.8 "${images[@]}"
resumes both '--classes own --split-by sample' valid.csv --split 0:0.8 "${images[@]}"

resumes views '--image-member each' views.tar "${images[@]}"
resumes json '--label-member @folder' json.tar "${images[@]}"
resumes class '--label-member @folder' class.tar "${images[@]}"
resumes cls2 '--label-member @folder' cls2.tar "${images[@]}"

resumes json-lines '' rows.jsonl "${images[@]}"
resumes table '' digits.csv --window 2
resumes all-splits '--where split=train,test' splits.csv "${images[@]}"
resumes row-numbers '--label-columns 1' numbered.csv "${images[@]}"
