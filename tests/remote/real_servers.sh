#!/bin/bash
# The command against rclone, as an S3 server that checks signatures and as a web server with TLS
# and a password. .ci/remote installs it, and runs this with $srcdir and $builddir set.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
command -v rclone >/dev/null || skip "rclone is not installed"
command -v openssl >/dev/null || skip "openssl is not installed"
grep -q 'define HAVE_LIBCURL' "$builddir/config.h" || skip "this build has no libcurl"

# Nothing of this machine's may lead a request anywhere else.
for name in $(compgen -e | grep -iE '^(AWS_|RCLONE_|CURL_CA_|SSL_CERT_)|_proxy$'); do unset "$name"; done
export HOME=$work
find_program
pinfeed() {
    "$program" "$@"
}

servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT

# serve PROTOCOL FOLDER OPTION...: on a free port. Sets $url.
serve() {
    local log=server-${#servers[@]}.log tries
    : >"$log"
    rclone serve "$@" --addr 127.0.0.1:0 --dir-cache-time 1s 2>>"$log" &
    servers+=($!)
    for ((tries = 0; tries < 300; tries++)); do
        url=$(grep -oE 'https?://127\.0\.0\.1:[0-9]+' "$log" | head -n 1) && return
        sleep 0.1
    done
    fail "rclone has not started: $(cat "$log")"
}

# ---- The same photos in each form ----

data=buckets/datasets
mkdir -p $data
draw $data/photos 6
classes=("$data"/photos/*/)
cp -r "${classes[0]}" "$data/photos/é + 100% & more"
first=$(find "${classes[0]}" -name '*.jpg' | sort | head -n 1)
mapfile -t copies < <(seq -f "$data/photos/é + 100%% & more/café a+b=%g?.jpg" 1100)
for ((n = 0; n < ${#copies[@]}; n += 200)); do tee "${copies[@]:n:200}" <"$first" >/dev/null; done
pinfeed dump $data/photos --transform 'Resize((8, 8))' --device cpu --out listed >/dev/null
python3 - $data <<'PYTHON'
import io, json, sys, tarfile, zipfile
from pathlib import Path

data = Path(sys.argv[1])
samples = [json.loads(line) for line in open("listed/samples.jsonl", encoding="utf-8")]
classes = sorted(folder.name for folder in (data / "photos").iterdir())
with zipfile.ZipFile(data / "photos.zip", "w") as whole:
    for shard in range(5):
        with tarfile.open(data / f"train-{shard:03}.tar", "w") as tar:
            for number in range(shard * len(samples) // 5, (shard + 1) * len(samples) // 5):
                path = Path(samples[number]["path"])
                whole.write(path, path.relative_to(data))
                tar.add(path, f"{number}{path.suffix}")
                label = tarfile.TarInfo(f"{number}.cls")
                label.size = 1
                tar.addfile(label, io.BytesIO(b"%d" % classes.index(path.parent.name)))
PYTHON

recipe=(--transform 'RandomResizedCrop(16)' --shuffle --batch 32 --threads 2 --device cpu)

# batches SOURCE OPTION...: a digest of the images and the labels.
batches() {
    rm -rf dumped
    exits 0 pinfeed dump "$@" "${recipe[@]}" --out dumped
    cat dumped/{image,label,index}.npy | cksum
}

# agrees SOURCE OPTION...: with the folder, both from the start and from a state.
agrees() {
    local digest
    rm -f state
    digest=$(batches "$@" --batches 20 --save-state state) || fail "$digest"
    same "$digest" "$start"
    digest=$(batches "$@" --resume state) || fail "$digest"
    same "$digest" "$rest"
}
start=$(batches $data/photos --batches 20 --save-state state)
rest=$(batches $data/photos --resume state)
[[ $start != "$rest" ]] || fail "the digest tells nothing"

# ---- S3 ----

secret='a/secret+key'
serve s3 buckets --auth-key "the-key,$secret"
export AWS_ENDPOINT_URL=$url AWS_ACCESS_KEY_ID=the-key AWS_SECRET_ACCESS_KEY=$secret
agrees s3://datasets/photos
agrees 's3://datasets/train-*.tar'
agrees s3://datasets/photos.zip

# An index stands for the listing, so a later image is seen only without it.
exits 0 pinfeed index s3://datasets/photos/ --out $data/photos.index
cp "$first" "${classes[0]}late.jpg"
sleep 1 # for the server to see both
agrees s3://datasets/photos --index s3://datasets/photos.index --disk-cache cache
lacks err warning
exits 0 pinfeed bench s3://datasets/photos "${recipe[@]}" --batches 1
has out '1,137 samples'

AWS_SECRET_ACCESS_KEY=wrong-secret refuses 1 'check AWS_SECRET_ACCESS_KEY' plan s3://datasets/photos
lacks err wrong-secret
AWS_ACCESS_KEY_ID=wrong-key refuses 1 'check AWS_ACCESS_KEY_ID' plan s3://datasets/train-000.tar
lacks err wrong-key
AWS_ACCESS_KEY_ID='' AWS_SECRET_ACCESS_KEY='' refuses 1 'no credentials' plan s3://datasets/photos
refuses 1 "check the bucket's name" plan s3://datasetz/photos
refuses 1 's3://datasets/photoz: cannot open: No such' plan s3://datasets/photoz

mkdir .aws
printf '[lab]\r\naws_access_key_id = the-key\r\naws_secret_access_key = %s\r\n' "$secret" >.aws/credentials
printf '[profile lab]\nregion = eu-west-1\n' >.aws/config
AWS_ACCESS_KEY_ID='' AWS_SECRET_ACCESS_KEY='' AWS_PROFILE=lab exits 0 pinfeed plan s3://datasets/photos

# ---- HTTPS ----

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
serve http $data --cert certificate.pem --key key.pem --user me --pass pa55word
web=https://me:pa55word@${url#https://}
refuses 1 'certificate cannot be verified' plan "$web/train-000.tar"
lacks err pa55word
export CURL_CA_BUNDLE=$work/certificate.pem
refuses 1 'the password is wrong' plan "${web/pa55word/guess}/train-000.tar"
agrees "$web/train-{000..004}.tar"
lacks dumped/samples.jsonl pa55word
refuses 2 'single quotes' plan "$web"/train-{000..004}.tar
lacks err pa55word
refuses 1 'give a manifest' plan "$web/photos/"

# ---- The manual's commands, with these servers for its own ----

count=0
while IFS= read -r command; do
    command=${command//https:\/\/data.example.org/$web}
    [[ $command == *@127.0.0.1:* || $command == *' s3://datasets/'* ]] ||
        fail "'$command' names another server"
    [[ $command != 'pinfeed bench '* ]] || command+=' --batches 2'
    exits 0 eval "$command"
    count=$((count + 1))
done < <(awk '/^```/ { fenced = !fenced }
              /^pinfeed / && fenced { inside = 1 }
              inside { inside = sub(/\\$/, ""); printf "%s%s", $0, inside ? "" : "\n" }' \
    "$srcdir/docs/remote.md")
same "$count" 4
echo "S3 and HTTPS agree with the folder, on $(wc -l <listed/samples.jsonl) photos"
