#!/usr/bin/env bash
# Boots a Debian kernel in QEMU, builds storage stacks on emulated NVMe drives, and holds what ais-check reports against
# lsblk, findmnt and lspci. With --update it also rewrites the fixtures that the quick tests use.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tools/common.sh
source "$root/tools/common.sh"

need qemu-system-x86 cpio kmod python3
vm=$root/build/vm
[ -e "$vm/kernel/.complete" ] || refresh_package_lists
unpack "$vm/kernel" "$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9][^ ]*')"
unpack_with_needs "$vm/tools" busybox-static lvm2 mdadm pciutils util-linux e2fsprogs xfsprogs
release=$(basename "$vm"/kernel/boot/vmlinuz-* | cut -d- -f2-)
[ -e "$vm/kernel/lib" ] || ln -s usr/lib "$vm/kernel/lib"
[ -e "$vm/kernel/lib/modules/$release/modules.dep" ] || depmod -b "$vm/kernel" "$release"

image=$vm/initramfs
rm -rf "$image" "$vm/results"
mkdir -p "$image"/{bin,modules,proc,sys,dev,etc,run,tmp} "$vm/results"
add_program() {
  cp "$1" "$image/bin/"
  LD_LIBRARY_PATH=$vm/tools/lib/x86_64-linux-gnu:$vm/tools/usr/lib/x86_64-linux-gnu ldd "$1" 2>/dev/null |
    grep -o '/[^ ]*' | while read -r library; do install -D "$library" "$image${library#"$vm/tools"}"; done || true
}
for name in busybox lvm dmsetup mdadm lspci lsblk findmnt setpriv mke2fs mkfs.xfs; do
  add_program "$(PATH=$vm/tools/sbin:$vm/tools/bin:$vm/tools/usr/sbin:$vm/tools/usr/bin command -v "$name" ||
    command -v "$name")"
done
add_program "$root/build/ais-check"
modprobe -d "$vm/kernel" -S "$release" --show-depends -a crc32c_generic nvme virtio_pci virtio_blk ext4 xfs raid0 raid456 \
  dm-raid raid1 dm-thin-pool dm-snapshot ecb aes_generic xts dm-crypt loop autofs4 |
  awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
  cp "$module" "$image/modules/" && basename "$module" >>"$image/modules/order"
done
cp "$root/tests/vm/init.sh" "$image/init"
(cd "$image" && find . | cpio -o -H newc --quiet) >"$vm/initramfs.cpio"

machine=(-device intel-iommu -device 'pcie-root-port,id=port1,chassis=1' -device 'x3130-upstream,id=switch,bus=port1')
add_disk() {
  rm -f "$vm/$1.img" && truncate -s 400M "$vm/$1.img"
  machine+=(-drive "file=$vm/$1.img,format=raw,if=none,id=$1,cache=unsafe")
}
for number in 0 1 2 3 4 5 6 7; do
  add_disk "drive$number"
  machine+=(-device "xio3130-downstream,id=down$number,bus=switch,chassis=2,slot=$number"
    -device "nvme,serial=drive$number,drive=drive$number,bus=down$number")
done
add_disk shared
machine+=(-device 'nvme-subsys,id=subsystem' -device 'pcie-root-port,id=port2,chassis=3,disable-acs=on'
  -device 'pcie-root-port,id=port3,chassis=4' -device 'nvme,id=path1,serial=shared,subsys=subsystem,bus=port2'
  -device 'nvme,serial=shared,subsys=subsystem,bus=port3' -device 'nvme-ns,drive=shared,bus=path1,shared=on')
add_disk virtio && add_disk results
machine+=(-device 'virtio-blk-pci,drive=virtio' -device 'virtio-blk-pci,drive=results')

timeout 500 qemu-system-x86_64 -machine q35,accel=tcg -m 1024 -display none -nic none -no-reboot \
  -serial "file:$vm/console.log" -kernel "$vm/kernel/boot/vmlinuz-$release" -initrd "$vm/initramfs.cpio" \
  -append 'console=ttyS0 quiet panic=-1 intel_iommu=on' "${machine[@]}"
tar -xf "$vm/results.img" -C "$vm/results"
[ -e "$vm/results/done" ] || die "the guest did not finish: $(tail -n 20 "$vm/console.log")"
/usr/bin/python3 -B "$root/tests/vm/test_results.py" "$vm/results"
if [ "${1:-}" = --update ]; then
  cp "$vm/results/capture.json" "$root/tests/samples/capture-v1-qemu.json"
  cp "$vm/results/sysfs.txt" "$root/tests/samples/qemu-sysfs.txt"
  "$root/build/ais-check" --replay "$vm/results/capture.json" --json -o "$root/tests/samples/report-v1-qemu.json"
fi
